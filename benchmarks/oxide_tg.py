"""The campaign's Tg model on all the bundled oxide glasses, and on glasses with oxides that those lack."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from benchmarks.borosilicate import Prediction, predict_tg_k, report, scores
from glasschem.blends import Blends
from glasschem.evidence import as_evidence
from glasschem.oxides import OXIDES
from glasschem.systems import OXIDE
from glassloop.cli.common import print_table
from scripts.oxide_data import BUNDLED, reports
from scripts.releases import GLASSPY
from surrogates.model import Surrogate, models_of

OUTSIDE_REPORTS = 8000
NEW_OXIDE_BINS_MOL = [0, 5, 20, 50, 100]
LABS, HELD_OUT, REVEALED = 150, 5, (0, 1, 3, 10)
FIGURES = ["MAE (K)", "R²", "In 90%", "Median width (K)"]


def models(blends: Blends, tg_k: np.ndarray, train: np.ndarray, test: np.ndarray) -> Iterator[Prediction]:
    forest = RandomForestRegressor(random_state=0).fit(blends.fractions[train], tg_k[train])
    yield "Random forest, composition", forest.predict(blends.fractions[test]), None
    yield "GP (the default)", *predict_tg_k(blends[train], tg_k[train], blends[test])


def _blends(table: pd.DataFrame) -> Blends:
    return OXIDE.blends(table["formula"])


def _predicted(model: Surrogate, glasses: pd.DataFrame) -> pd.DataFrame:
    return model.estimate(_blends(glasses), ["tg_k"]).assign(measured_k=glasses["tg_k"].to_numpy())


def _figures(predicted: pd.DataFrame) -> list[str]:
    measured_k, tg_k, *interval_k = predicted[["measured_k", "tg_k", "tg_low_k", "tg_high_k"]].to_numpy().T
    return [
        *scores(measured_k, tg_k, np.array(interval_k)),
        f"{np.median(interval_k[1] - interval_k[0]):.0f}",
    ]


def before_any_result(model: Surrogate, outside: pd.DataFrame) -> None:
    outside = outside.sample(OUTSIDE_REPORTS, random_state=1)
    bins = _predicted(model, outside).groupby(pd.cut(outside["other_mol"].to_numpy(), NEW_OXIDE_BINS_MOL))
    rows = [[share, len(part), *_figures(part)] for share, part in bins]
    print_table(["Other oxides (mol%)", "Reports", *FIGURES], rows)


def as_a_lab_learns(model: Surrogate, outside: pd.DataFrame) -> None:
    """A publication stands for a lab: some of its glasses are revealed, and others predicted."""
    glasses = (
        outside[outside["other_mol"] >= 5]
        .drop_duplicates(["paper", "formula"])
        .sample(frac=1, random_state=0)
    )
    labs = [lab for _, lab in glasses.groupby("paper") if len(lab) >= HELD_OUT + max(REVEALED)]
    labs = [labs[index] for index in np.random.default_rng(0).permutation(len(labs))[:LABS]]
    rows = []
    for count in REVEALED:
        parts = [
            _predicted(
                Surrogate(OXIDE, model.literature, as_evidence(lab[HELD_OUT:][:count])), lab[:HELD_OUT]
            )
            for lab in labs
        ]
        rows.append([count, len(labs) * HELD_OUT, *_figures(pd.concat(parts))])
    print_table(["Results revealed", "Predictions", *FIGURES], rows)


@click.command(help=__doc__)
@click.argument("downloads", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(["bundled", "other"]), help="Run just one of the two studies.")
def main(downloads: Path, only: str | None) -> None:
    every = reports(GLASSPY.fetch(downloads), OXIDES)
    if only != "other":
        known = OXIDE.literature().join(every.groupby("formula")["paper"].first(), on="formula")
        report(models, _blends(known), known["tg_k"].to_numpy(), known["paper"], repeats=1)
    if only != "bundled":
        # The guess for new oxides was tuned on the sample that seed 0 draws, so that is not scored.
        rest = every.drop(every.sample(OUTSIDE_REPORTS, random_state=0).index)
        rest = rest.assign(other_mol=(100 - 100 * _blends(rest).over(BUNDLED).sum(1)).round(3))
        model, outside = models_of(OXIDE), rest[rest["other_mol"] > 0]
        before_any_result(model, outside)
        as_a_lab_learns(model, outside)


if __name__ == "__main__":
    main()
