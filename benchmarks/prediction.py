"""How well the default models predict, beside the paper's recipe: in folds, and on outside alloys."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.store import Store, Tables
from glasschem.blends import Blends
from glasschem.literature import bundled
from glasschem.schema.items import BULK_MM
from glasschem.systems import ALLOY
from papers.zhou.campaign import PaperDesign
from papers.zhou.recipe import fit_gp
from surrogates.features.points import Points
from surrogates.model import models_of
from surrogates.priors.fitting import AlloyDesign, Design
from surrogates.validation import SCREEN, Split, judge, literature_folds, predict_fold, scores

Scores = dict[str, dict[str, float]]
_PAPER = PaperDesign()
_FOLDS: dict[str, tuple[str, Split, int]] = {
    "random": ("dmax_mm", "random", 10),
    "grouped": ("dmax_mm", "grouped", 10),
    "tg": ("tg_k", "grouped", 10),
    "tl": ("tl_k", "grouped", 10),
    "screen": (SCREEN, "grouped", 5),
}
# The label; the measurement, what was predicted and the figure; its style; and the target.
_ROWS = [
    ("ln Dmax R², 10 random folds", "random dmax_mm r2", ".3f", "≥ 0.73"),
    ("ln Dmax R², 10 grouped folds", "grouped dmax_mm r2", ".3f", "≥ 0.53"),
    ("ln Dmax MAE, outside", "outside dmax_mm mae", ".3f", "≤ 0.49"),
    ("Tg MAE (K), 10 grouped folds", "tg tg_k mae", ".1f", "≤ 13.0"),
    ("Tg MAE (K), outside", "outside tg_k mae", ".1f", "≤ 15.2"),
    ("Tl MAE (K), 10 grouped folds", "tl tl_k mae", ".1f", ""),
    ("Glass or crystal AUC, 5 grouped folds", "screen glass auc", ".3f", "≥ 0.90"),
    ("Ribbon AUC, outside", "outside glass auc", ".3f", "≥ 0.85"),
    ("Crystalline multicomponent alloys passed", "outside crystalline passed", ".1%", "≤ 3%"),
    ("Outside bulk glasses passed", "outside bulk passed", ".1%", "≥ 88%"),
    ("Alloys that are no glasses, believed in", "outside others believed", "d", "≤ 1"),
    ("Outside Dmax within the 90% interval", "outside dmax_mm covered", ".1%", "85-95%"),
    ("Outside Tg within the 90% interval", "outside tg_k covered", ".1%", "85-95%"),
    ("Dmax within the 90% interval, grouped folds", "grouped dmax_mm covered", ".1%", ""),
    ("Tg within the 90% interval, grouped folds", "tg tg_k covered", ".1%", ""),
    ("Tl within the 90% interval, grouped folds", "tl tl_k covered", ".1%", ""),
]


def cross_validate(design: Design, target: str, split: Split, count: int) -> Scores:
    """Pooled scores, each with the standard deviation of the same score over the folds."""
    table = bundled.literature(ALLOY)
    folds = [
        _paper_tg(fold.literature, fold.held_out)
        if (design, target) == (_PAPER, "tg_k")
        else predict_fold(fold)
        for fold in literature_folds(table, ALLOY, design, [target], split, count)
    ]
    spread = pd.concat(map(scores, folds)).groupby("target").std(numeric_only=True)
    return _by_target(pd.concat(folds)).join(spread.add_suffix("_sd")).to_dict("index")


def outside(design: Design, store: Store) -> Scores:
    """The models of the whole bundled literature, judged on alloys that no fit or choice has seen."""
    surrogate = models_of(ALLOY, design=design)
    alloys = pd.read_csv(store.data / "alloys/outside-alloys.csv")
    alloys["glass"] = alloys["ribbon_amorphous"].astype(float)
    figures = _by_target(judge(surrogate, alloys, ["dmax_mm", "tg_k", "glass"]).assign(split="")).to_dict(
        "index"
    )
    if design == _PAPER:
        figures |= _by_target(_paper_tg(bundled.literature(ALLOY), alloys)).to_dict("index")
    crystalline = pd.read_csv(store.data / "alloys/crystalline-multicomponent.csv")
    for name, table in {"crystalline": crystalline, "bulk": alloys[alloys["dmax_mm"] >= BULK_MM]}.items():
        chances = surrogate.estimate(_blends(table), ["p_bulk"])
        figures[name] = {"passed": float((chances["p_bulk"] > 0.5).mean()), "n": len(table)}
    others = surrogate.estimate(_blends(pd.read_csv(store.data / "tables/not-glasses.csv")), ["p_glass"])
    believed = (others["p_glass"] > 0.35) | (others["p_bulk"] > 0.2)
    return figures | {"others": {"believed": int(believed.sum()), "n": len(others)}}


def _paper_tg(known: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """The paper has no model of Tg, so this is its GP for Dmax, on a standardised Tg."""
    known, judged = known.dropna(subset="tg_k"), judged.dropna(subset="tg_k")
    inputs, unseen = (Points(_blends(table)).features("zhou") for table in (known, judged))
    centre_k, scale_k = known["tg_k"].mean(), known["tg_k"].std()
    gp = fit_gp(inputs, (known["tg_k"].to_numpy() - centre_k) / scale_k)
    mean, variance, _ = gp.at(unseen)
    tg_k = centre_k + scale_k * mean
    reach_k = ndtri(0.95) * scale_k * np.sqrt(variance + gp.noise)
    columns = {"predicted": tg_k, "low": tg_k - reach_k, "high": tg_k + reach_k}
    return judged.assign(target="tg_k", split="", measured=judged["tg_k"], **columns)


def _blends(table: pd.DataFrame) -> Blends:
    return ALLOY.blends(table["formula"])


def _by_target(predictions: pd.DataFrame) -> pd.DataFrame:
    return scores(predictions).drop(columns="split").set_index("target")


def tables(store: Store) -> Tables:
    measured = {}
    for recipe, design in (("paper", _PAPER), ("default", AlloyDesign())):
        results = {
            name: store.kept(f"prediction-{recipe}-{name}", cross_validate, design, *how)
            for name, how in _FOLDS.items()
        }
        measured[recipe] = results | {
            "outside": store.kept(f"prediction-{recipe}-outside", outside, design, store)
        }
    rows = [["", "Alloys", "The paper's recipe", "glassloop", "SD over folds", "Target"]]
    for label, path, style, target in _ROWS:
        name, predicted, figure = path.split()
        theirs, ours = (results[name][predicted] for results in measured.values())
        spread = format(ours[f"{figure}_sd"], style) if name in _FOLDS else ""
        rows.append(
            [
                label,
                f"{ours['n']:,.0f}",
                "" if name == "tl" else format(theirs[figure], style),  # the paper has no liquidus
                format(ours[figure], style),
                spread,
                target,
            ]
        )
    return {"prediction": rows}
