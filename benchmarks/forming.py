"""What a campaign needs of glass forming: ranks within a system, and odds that hold at the top."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from benchmarks.store import Store, Tables
from glasschem.literature import bundled
from glasschem.systems import ALLOY
from glassloop import Campaign

# The elements that lead two or more element sets with enough glasses and crystals.
_HIDDEN = ("Al", "Fe", "Ni", "Mg", "Co", "Cu", "Ti", "Zr")
_ENOUGH, _FOLDS = 5, 5
_DSC = ["tg_k", "tx_k", "tl_k"]


def literature() -> pd.DataFrame:
    table = bundled.literature(ALLOY)
    components = [ALLOY.parse(text).components for text in table["formula"]]
    return table.assign(
        system=["-".join(sorted(each)) for each in components], leader=[each[0] for each in components]
    )


def predicted(known: pd.DataFrame, judged: pd.DataFrame, told: bool = False) -> pd.DataFrame:
    """`judged`, beside a campaign's predictions. It can then be `told` their DSC, for a `dmax_told_mm`."""
    with tempfile.TemporaryDirectory() as name:
        formulas = list(judged["formula"])
        table = known.drop(columns=["system", "leader"])
        campaign = Campaign.create(name, ["Zr", "Cu"], literature=table)
        found = campaign.predict(formulas).set_axis(judged.index)
        judged = judged.join(found[["p_glass", "p_bulk"]]).assign(predicted_mm=found["dmax_mm"])
        if told:
            runs = judged.dropna(subset=[*_DSC, "dmax_mm"]).query("tg_k < tx_k < tl_k")
            campaign.import_table(runs[["formula", *_DSC]], confirm=True)
            after = campaign.predict(list(runs["formula"]))["dmax_mm"]
            judged = judged.assign(told_mm=after.set_axis(runs.index))
        return judged


def _systems(table: pd.DataFrame, by: list[str]) -> Iterator[pd.DataFrame]:
    return (rows for _, rows in table.groupby(by))


def auc_within(table: pd.DataFrame, by: list[str]) -> float:
    systems = _systems(table.dropna(subset="glass"), by)
    enough = (rows for rows in systems if min(rows["glass"].sum(), (rows["glass"] == 0).sum()) >= _ENOUGH)
    return float(np.mean([roc_auc_score(rows["glass"], rows["p_glass"]) for rows in enough]))


def rank_within(table: pd.DataFrame, column: str) -> float:
    systems = _systems(table.dropna(subset=["dmax_mm", column]), ["system"])
    enough = (rows for rows in systems if len(rows) >= _ENOUGH and rows["dmax_mm"].nunique() > 1)
    return float(np.mean([spearmanr(rows["dmax_mm"], rows[column])[0] for rows in enough]))


def in_folds() -> dict[str, float]:
    table = literature()
    folds = GroupKFold(_FOLDS).split(table, groups=table["system"])
    held = pd.concat(predicted(table.iloc[train], table.iloc[test], told=True) for train, test in folds)
    classed, bulk = held.dropna(subset="glass"), held[held["bulk"] == 1]
    top = classed.nlargest(len(classed) // 10, "p_glass")
    rods = held.dropna(subset="dmax_mm").nlargest(held["dmax_mm"].count() // 10, "predicted_mm")
    return {
        "auc": roc_auc_score(classed["glass"], classed["p_glass"]),
        "within": auc_within(held, ["system"]),
        "rank": rank_within(held, "predicted_mm"),
        "untold": rank_within(held.dropna(subset="told_mm"), "predicted_mm"),
        "told": rank_within(held, "told_mm"),
        "passed": (bulk["p_bulk"] > 0.5).mean(),
        "dismissed": (bulk["p_bulk"] < 0.03).mean(),
        "top_expected": top["p_glass"].mean(),
        "top_found": top["glass"].mean(),
        "top_rods": (rods["dmax_mm"] >= rods["predicted_mm"]).mean(),
    }


def family_hidden() -> dict[str, float]:
    table = literature()
    lacking = ALLOY.blends(table["formula"]).over(_HIDDEN).T == 0
    held = (
        predicted(table[rows], table[table["leader"] == one])
        for one, rows in zip(_HIDDEN, lacking, strict=True)
    )
    return {"hidden": auc_within(pd.concat(held), ["leader", "system"])}


def relabelled() -> dict[str, float]:
    """A tenth of the bulk glasses, listed as ribbons."""
    table = literature()
    rows = table[table["bulk"] == 1].sample(frac=0.1, random_state=0).index
    table.loc[rows, ["bulk", "dmax_mm"]] = 0, np.nan
    return {"relabelled": predicted(table, table.loc[rows])["p_bulk"].median()}


def patent(data: Path) -> dict[str, float]:
    """A failure ranks below every plate that passed, and a lower bound stands at its value."""
    series = pd.read_csv(data / "alloys/patent-series.csv")
    found = predicted(literature(), series)
    return {"patent": spearmanr(found["plate_low_mm"].fillna(0), found["predicted_mm"])[0]}


_ROWS = [
    ("auc", "Glass or crystal AUC", ".3f", "≥ 0.90"),
    ("within", "The same within a system", ".2f", ""),
    ("hidden", "The same within a system, family hidden", ".2f", "≥ 0.73"),
    ("rank", "Rank of Dmax within a system", ".2f", "≥ 0.40"),
    ("untold", "The same, of the alloys that have Tg, Tx and Tl", ".2f", ""),
    ("told", "The same, told those", ".2f", "≥ 0.45"),
    ("passed", "Bulk glasses with `p_bulk` over 0.5", ".0%", ""),
    ("dismissed", "Bulk glasses with `p_bulk` under 0.03", ".1%", ""),
    ("relabelled", "A tenth of the bulk glasses listed as ribbons: their median `p_bulk`", ".2f", "≥ 0.5"),
    ("top_expected", "The tenth with the highest `p_glass`: its mean", ".3f", ""),
    ("top_found", "The share of them that are glasses", ".3f", ""),
    ("top_rods", "The tenth with the highest `dmax_mm`: the share that reach it", ".2f", "0.5"),
    ("patent", "Rank of Dmax in the patent's series", ".2f", "≥ 0.85"),
]


def tables(store: Store) -> Tables:
    figures = store.kept("forming-patent", patent, store.data)
    for measure in (in_folds, family_hidden, relabelled):
        figures |= store.kept(f"forming-{measure.__name__}", measure)
    rows = ([label, format(figures[key], style), target] for key, label, style, target in _ROWS)
    return {"forming": [["", "glassloop", "Target"], *rows]}
