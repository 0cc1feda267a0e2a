"""The eleven properties of oxide glasses, beside GlassNet and on publications held out; and their speed."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from benchmarks.borosilicate import published_glasses
from benchmarks.commands import shown, timed
from benchmarks.speed import propose_on_grid
from benchmarks.store import Store, Tables
from glasschem.blends import Blends
from glasschem.evidence import as_evidence
from glasschem.systems import OXIDE
from glassloop import Campaign
from surrogates.model import Surrogate, models_of
from surrogates.priors.oxides.prior import publications_of
from surrogates.validation import judge

SEALING = """[space]
oxides = ["SiO2", "B2O3", "Al2O3", "Li2O", "Na2O", "K2O", "CaO", "BaO", "ZnO", "Bi2O3"]
[objective]
minimise = "softening_point_k"
[limits]
cte_ppm_k = { min = 9.5, max = 10.5 }
liquidus_k = { max = 1500 }
"""
_LABS, _PREDICTED, _REVEALED = 60, 5, (0, 1, 3, 10)


def without(blends: Blends) -> pd.DataFrame:
    """The literature, less every glass within 0.1 mol% of these."""
    table = OXIDE.literature()
    return table[OXIDE.blends(table["formula"]).nearest(blends) > 0.1 + 1e-6]


def predicted(literature: pd.DataFrame, formulas: pd.Series) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        return Campaign.create(folder, oxides=["SiO2", "B2O3"], literature=literature).predict(formulas)


def beside_glassnet(data: Path) -> dict[str, list[float]]:
    """By property: the glasses, GlassNet's error, that less its offset, and ours."""
    judged = pd.read_csv(data / "oxide" / "glassnet-holdout.csv")
    ours, figures = predicted(without(OXIDE.blends(judged["formula"])), judged["formula"]), {}
    for name in OXIDE.properties:
        theirs = (judged[f"glassnet_{name}"] - judged[name]).dropna()
        errors = [theirs, theirs - theirs.median(), ours[name] - judged[name]]
        figures[name] = [len(theirs), *(each.abs().mean() for each in errors)]
    return figures


def by_publication() -> tuple[dict[str, list[float]], list[list[float]], list[float]]:
    """Each property's error and coverage; how a lab's results help; and the screen's word on the glasses."""
    table = OXIDE.literature()
    publications, parts, labs, chances = publications_of(table, OXIDE.blends(table["formula"])), [], [], []
    for train, test in GroupKFold(5, shuffle=True, random_state=1).split(table, groups=publications):
        model, unseen = models_of(OXIDE, table.iloc[train]), table.iloc[test]
        parts += [judge(model, unseen.dropna(subset=name), [name]) for name in OXIDE.properties]
        labs.append(_as_labs_learn(model, unseen.assign(lab=publications[test])))
        glasses = unseen[unseen["glass"] == 1].sample(2000, random_state=0)
        chances += model.estimate(OXIDE.blends(glasses["formula"]), ["p_glass"])["p_glass"].tolist()
    return (
        {str(name): _scores(part) for name, part in pd.concat(parts).groupby("target", sort=False)},
        [_scores(part) for _, part in pd.concat(labs).groupby("revealed")],
        [float(np.median(chances)), float(np.mean(np.array(chances) > 0.5))],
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


def propose_sealing() -> list[dict[str, float]]:
    """The first `propose`, and one after a result."""
    with tempfile.TemporaryDirectory() as temporary:
        folder, run = Path(temporary, "campaign"), partial(timed, cache=Path(temporary, "cache"))
        run("init", folder, "--oxides", "SiO2,B2O3")
        (folder / "campaign.toml").write_text(SEALING, encoding="utf-8")
        first = run("-C", folder, "propose", "-n", 6)
        run("-C", folder, "record", "quench", "R1-01", "--outcome", "glass")
        values = ["--cte", 10, "--softening-point", 720, "--liquidus", 980, "--confirm"]
        run("-C", folder, "record", "measurement", "R1-01", *values)
        return [first, run("-C", folder, "propose", "-n", 6)]


def beside_alloys() -> list[list[dict[str, float]]]:
    """(first or later, alloy or oxide): the medians of three turns, taken in alternation."""
    turns = [[propose_on_grid(None), propose_sealing()] for _ in range(3)]
    return [
        [pd.DataFrame([turn[kind][when] for turn in turns]).median().to_dict() for kind in (0, 1)]
        for when in (0, 1)
    ]


def tables(store: Store) -> Tables:
    holdout = store.kept("glassnet", beside_glassnet, store.data)
    grouped, learning, (median, passing) = store.kept("publications", by_publication)
    headers = ["MAE", "Glasses", "GlassNet", "Less its offset", "glassloop", "Ratio"]
    errors = [[*headers, "By publication", "In 90% interval"]]
    for name, (count, *figures) in holdout.items():
        cells = [f"{count:,}", *(f"{each:#.3g}" for each in figures), f"{figures[2] / figures[1]:.2f}"]
        errors.append(
            [OXIDE.schema[name].title(), *cells, f"{grouped[name][1]:#.3g}", f"{grouped[name][2]:.0%}"]
        )
    errors.append(
        ["Mean", *[""] * 4, f"{np.mean([each[3] / each[2] for each in holdout.values()]):.2f}", "", ""]
    )
    ternary = [store.kept(f"borosilicates-{each}", borosilicates, store.data, each) for each in (False, True)]
    times = zip(("The first time", "After a result"), store.kept("oxide-time", beside_alloys), strict=True)
    return {
        "glassnet": errors,
        "oxide-labs": [
            ["Results revealed", "Predictions", "MAE of Tg (K)", "In 90% interval"],
            *(
                [str(n), str(row[0]), f"{row[1]:.1f}", f"{row[2]:.0%}"]
                for n, row in zip(_REVEALED, learning, strict=True)
            ),
        ],
        "oxide-screen": [
            ["Median `p_glass`", "Given better than even odds"],
            [f"{median:.0%}", f"{passing:.0%}"],
        ],
        "oxide-borosilicates": [
            ["Random folds", "Folds by publication", "Within the 90% interval"],
            [*(f"{each[1]:.1f}" for each in ternary), ", ".join(f"{each[2]:.0%}" for each in ternary)],
        ],
        "oxide-time": [
            ["`propose -n 6`", "Alloys", "Oxides", "Times as long"],
            *([when, shown(a), shown(b), f"{b['seconds'] / a['seconds']:.2f}"] for when, (a, b) in times),
        ],
    }
