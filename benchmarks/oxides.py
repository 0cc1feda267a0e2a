"""The properties of oxide glasses, beside GlassNet and on publications held out; and their speed."""

import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from benchmarks.borosilicate import published_glasses
from benchmarks.store import Store, Tables
from glasschem.blends import Blends
from glasschem.evidence import as_evidence
from glasschem.literature import bundled
from glasschem.progress import silent
from glasschem.systems import OXIDE
from glassloop import Campaign
from surrogates.features.points import Points
from surrogates.model import Surrogate, models_of
from surrogates.priors.fitting import DESIGNS, OxideDesign
from surrogates.priors.oxides.ensemble import fit_outputs, publications_of
from surrogates.priors.oxides.network import QUICK, THOROUGH
from surrogates.priors.oxides.prior import joint_priors
from surrogates.priors.oxides.tg import fit_oxide_tg
from surrogates.validation import judge

# The networks are trained again without the test rows, as those that come with the package were trained.
_AS_SHIPPED = OxideDesign(THOROUGH)
_LABS, _PREDICTED, _REVEALED = 60, 5, (0, 1, 3, 10)
_ISOTHERMS_K, _SMALL = (1273, 1473, 1673), (300, 1000, 3000)


def without(blends: Blends) -> pd.DataFrame:
    """The literature, less every glass within 0.1 mol% of these."""
    table = bundled.literature(OXIDE)
    return table[OXIDE.blends(table["formula"]).nearest(blends) > 0.1 + 1e-6]


def beside_glassnet(data: Path, design: OxideDesign = _AS_SHIPPED) -> list[dict[str, list[float]]]:
    """By property: the glasses, GlassNet's error, that less its offset, and ours. Then so for the curve."""
    judges = [pd.read_csv(data / "oxide" / f"glassnet-{name}.csv") for name in ("holdout", "viscosity")]
    literature, figures = without(OXIDE.blends(pd.concat(judges)["formula"])), []
    with tempfile.TemporaryDirectory() as folder, patch.dict(DESIGNS, oxide=design):
        campaign = Campaign.create(folder, oxides=["SiO2", "B2O3"], literature=literature)
        for judged in judges:
            curves = campaign.viscosity(judged["formula"], _ISOTHERMS_K).reset_index(drop=True)
            ours = campaign.predict(judged["formula"]).join(
                curves.rename(columns="log_viscosity_{}_k".format)
            )
            names = [name for name in ours if f"glassnet_{name}" in judged]
            figures.append(
                {name: _errors(judged[name], judged[f"glassnet_{name}"], ours[name]) for name in names}
            )
    return figures


def _errors(measured: pd.Series, theirs: pd.Series, ours: pd.Series) -> list[float]:
    errors = (theirs - measured).dropna()
    return [len(errors), *(each.abs().mean() for each in (errors, errors - errors.median(), ours - measured))]


def small_literatures() -> list[list[float]]:
    """The error in Tg of the exact GP and of the networks, on new publications, by a literature's size."""
    table = bundled.literature(OXIDE).dropna(subset="tg_k").reset_index(drop=True)
    blends = OXIDE.blends(table["formula"])
    rows = np.flatnonzero(
        blends.over(OXIDE.blends(bundled.literature(OXIDE, 0)["formula"]).present).sum(1) > 0.9999
    )
    publications, tg_k, errors = publications_of(table, blends), table["tg_k"].to_numpy(), []
    order = np.random.default_rng(0).permutation(publications.max() + 1)[publications[rows]]
    rows = rows[np.argsort(order, kind="stable")]
    test = rows[np.isin(publications[rows], publications[rows[-1000:]])]
    for size in _SMALL:
        train = rows[:size]
        outputs = fit_outputs(
            blends[train], table.iloc[train], [OXIDE.schema["tg_k"]], publications[train], QUICK, silent
        )
        priors = fit_oxide_tg(blends[train], tg_k[train]), joint_priors(outputs)["tg_k"]
        errors.append(
            [np.abs(np.exp(one.at(Points(blends[test])).mean) - tg_k[test]).mean() for one in priors]
        )
    return errors


def by_publication() -> tuple[dict[str, list[float]], list[list[float]]]:
    """Each property's error and coverage, and how a lab's results help."""
    table = bundled.literature(OXIDE)
    publications, parts, labs = publications_of(table, OXIDE.blends(table["formula"])), [], []
    for train, test in GroupKFold(5, shuffle=True, random_state=1).split(table, groups=publications):
        model, unseen = models_of(OXIDE, table.iloc[train], design=_AS_SHIPPED), table.iloc[test]
        parts += [judge(model, unseen.dropna(subset=name), [name]) for name in OXIDE.properties]
        labs.append(_as_labs_learn(model, unseen.assign(lab=publications[test])))
    return (
        {str(name): _scores(part) for name, part in pd.concat(parts).groupby("target", sort=False)},
        [_scores(part) for _, part in pd.concat(labs).groupby("revealed")],
    )


def _as_labs_learn(model: Surrogate, unseen: pd.DataFrame) -> pd.DataFrame:
    """A publication stands for a lab: some of its Tg values are revealed, and others predicted."""
    groups = unseen.dropna(subset="tg_k").sample(frac=1, random_state=0).groupby("lab")
    labs = [lab[["formula", "tg_k"]] for _, lab in groups if len(lab) >= _PREDICTED + max(_REVEALED)]
    return pd.concat(
        judge(
            Surrogate(OXIDE, model.literature, as_evidence(lab[_PREDICTED:][:count], OXIDE.schema)),
            lab[:_PREDICTED],
            ["tg_k"],
        ).assign(revealed=count)
        for lab in labs[:: 1 + 5 * len(labs) // _LABS]
        for count in _REVEALED
    )


def _scores(part: pd.DataFrame) -> list[float]:
    inside = part["measured"].between(part["low"], part["high"])
    return [len(part), (part["measured"] - part["predicted"]).abs().mean(), inside.mean()]


def borosilicates(data: Path, grouped: bool) -> list[float]:
    """One draw of five folds, with all the rest of SciGlass to learn from."""
    blends, tg_k, publications = published_glasses(data / "oxide")
    groups, parts = publications if grouped else np.arange(len(blends)), []
    formulas = pd.Series([OXIDE.format(each) for each in blends.compositions()])
    for _, test in GroupKFold(5, shuffle=True, random_state=0).split(formulas, groups=groups):
        unseen = pd.DataFrame({"formula": formulas[test], "tg_k": tg_k[test]})
        parts.append(judge(models_of(OXIDE, without(blends[test])), unseen, ["tg_k"]))
    return _scores(pd.concat(parts))


def _held_out(scores: list[float] | None) -> list[str]:
    return [f"{scores[1]:#.3g}", f"{scores[2]:.0%}"] if scores else ["", ""]


def _compared(errors: dict[str, list[float]], grouped: dict[str, list[float]]) -> list[list[str]]:
    rows = [
        [
            "MAE",
            "Glasses",
            "GlassNet",
            "Less its offset",
            "glassloop",
            "Ratio",
            "By publication",
            "In 90% interval",
        ]
    ]
    for name, (count, *figures) in errors.items():
        title = OXIDE.schema[name].title() if name in OXIDE.schema else f"log η at {name.split('_')[2]} K"
        cells = [f"{count:,}", *(f"{each:#.3g}" for each in figures), f"{figures[2] / figures[1]:.2f}"]
        rows.append([title, *cells, *_held_out(grouped.get(name))])
    return [
        *rows,
        ["Mean", *[""] * 4, f"{np.mean([each[3] / each[2] for each in errors.values()]):.2f}", "", ""],
    ]


def tables(store: Store) -> Tables:
    holdout, curve = store.kept("glassnet", beside_glassnet, store.data)
    grouped, learning = store.kept("publications", by_publication)
    others = [name for name in OXIDE.properties if name not in holdout | curve]
    ternary = [store.kept(f"borosilicates-{each}", borosilicates, store.data, each) for each in (False, True)]
    return {
        "glassnet": _compared(holdout, grouped),
        "glassnet-viscosity": _compared(curve, grouped),
        "oxide-others": [
            ["MAE", "By publication", "In 90% interval"],
            *([OXIDE.schema[name].title(), *_held_out(grouped[name])] for name in others),
        ],
        "oxide-small": [
            ["Glasses in the literature", "Exact GP", "Networks"],
            *(
                [f"{size:,}", *(f"{each:.1f}" for each in row)]
                for size, row in zip(_SMALL, store.kept("small-literatures", small_literatures), strict=True)
            ),
        ],
        "oxide-labs": [
            ["Results revealed", "Predictions", "MAE of Tg (K)", "In 90% interval"],
            *(
                [str(n), str(row[0]), f"{row[1]:.1f}", f"{row[2]:.0%}"]
                for n, row in zip(_REVEALED, learning, strict=True)
            ),
        ],
        "oxide-borosilicates": [
            ["Random folds", "Folds by publication", "Within the 90% interval"],
            [*(f"{each[1]:.1f}" for each in ternary), ", ".join(f"{each[2]:.0%}" for each in ternary)],
        ],
    }
