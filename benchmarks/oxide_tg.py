"""The campaign's Tg model on all the bundled oxide glasses, and on glasses with oxides that those lack."""

import time
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from benchmarks.borosilicate import Prediction, predict_tg_k, report, scores
from glasschem.blends import Blends
from glasschem.oxides import OXIDES
from glasschem.systems import OXIDE
from glassloop.cli.common import print_table
from scripts.oxide_data import BUNDLED, reports
from scripts.releases import GLASSPY

OUTSIDE_GLASSES = 8000
NEW_OXIDE_BINS_MOL = [0, 5, 20, 50, 100]


def models(blends: Blends, tg_k: np.ndarray, train: np.ndarray, test: np.ndarray) -> Iterator[Prediction]:
    forest = RandomForestRegressor(random_state=0).fit(blends.fractions[train], tg_k[train])
    yield "Random forest, composition", forest.predict(blends.fractions[test]), None
    yield "GP (the default)", *predict_tg_k(blends[train], tg_k[train], blends[test])


def _blends(table: pd.DataFrame) -> Blends:
    return Blends.of([OXIDE.parse(formula) for formula in table["formula"]])


@click.command(help=__doc__)
@click.argument("downloads", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(downloads: Path) -> None:
    every = reports(GLASSPY.fetch(downloads), OXIDES)
    known = OXIDE.literature().join(every.groupby("formula")["paper"].first(), on="formula")
    blends, tg_k = _blends(known), known["tg_k"].to_numpy()
    report(models, blends, tg_k, known["paper"], repeats=1)

    # The width for new oxides was chosen on the sample that seed 0 draws, so this is another.
    outside = every.drop(every.sample(OUTSIDE_GLASSES, random_state=0).index)
    outside = outside.sample(OUTSIDE_GLASSES, random_state=1)
    others, start = _blends(outside), time.process_time()
    predicted_k, interval_k = predict_tg_k(blends, tg_k, others)
    click.echo(f"\nFitting {len(known)} and predicting {len(others)}: {time.process_time() - start:.0f} s")
    bins = pd.cut((100 - 100 * others.over(BUNDLED).sum(1)).round(3), NEW_OXIDE_BINS_MOL)
    rows = []
    for share in bins.categories:
        chosen = np.asarray(bins == share)
        figures = scores(outside["tg_k"].to_numpy()[chosen], predicted_k[chosen], interval_k[:, chosen])
        rows.append([share, chosen.sum(), *figures, f"{np.median(np.diff(interval_k[:, chosen].T)):.0f}"])
    print_table(["Other oxides (mol%)", "Reports", "MAE (K)", "R²", "In 90%", "Median width (K)"], rows)


if __name__ == "__main__":
    main()
