"""Where reports of one alloy's Dmax disagree: which rule for joining them serves best?"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.store import Store, Tables
from glasschem.literature import bundled
from glasschem.literature.merging import merged, together
from glasschem.systems import ALLOY
from lab_interface.literature.reading import read_published
from surrogates.model import models_of
from surrogates.quantities import FORMING
from surrogates.validation import judge

_RULES = {"min": "The least", "median": "The median", "max": "The largest"}
_ADDED = ("alloys/bobadilla-fe.xlsx", "zhou2021/regression.csv")
# Reports disagree if they differ by more than this factor.
_DISPUTED = 1.2


def _errors(literature: pd.DataFrame, judged: pd.DataFrame) -> pd.Series:
    found = judge(models_of(ALLOY, literature, only=[FORMING]), judged, ["dmax_mm"]).query(
        "target == 'dmax_mm'"
    )
    return np.log(found["measured"] / found["predicted"])


def rules(data: Path) -> dict[str, list[float]]:
    """By rule: how the disputed alloys' ln Dmax differs from that expected; then the two other judges."""
    outside = pd.read_csv(data / "alloys/outside-alloys.csv").dropna(subset="dmax_mm")
    added = [read_published(data / name, ALLOY).reports for name in _ADDED]
    reports = together([bundled.reports(ALLOY), *added], ALLOY)[
        ["formula", "glass", "bulk", "dmax_mm", "origin"]
    ]
    is_apart = ALLOY.blends(reports["formula"]).nearest(ALLOY.blends(outside["formula"])) > 0.5
    reports = reports[is_apart | (reports["origin"] == 0)]
    tables = {rule: merged(reports, ALLOY, rule) for rule in _RULES}
    disputed = tables["max"]["dmax_mm"] > _DISPUTED * tables["min"]["dmax_mm"]
    landmarks, figures = pd.read_csv(data / "tables/landmarks.csv")[["formula", "dmax_mm"]], {}
    for rule, table in tables.items():
        held = _errors(tables["median"][~disputed], table[disputed])
        judged = _errors(table, outside[["formula", "dmax_mm"]])
        known = judge(models_of(ALLOY, table, only=[FORMING]), landmarks, ["dmax_mm"])
        within = known["measured"].between(known["low"], known["high"]).sum()
        figures[rule] = [len(held), held.mean(), held.abs().mean(), float(within), judged.abs().mean()]
    return figures


def tables(store: Store) -> Tables:
    rows = [
        [_RULES[rule], f"{count:.0f}", f"{bias:+.2f}", f"{error:.2f}", f"{outside:.3f}", f"{within:.0f}"]
        for rule, (count, bias, error, within, outside) in store.kept("dmax-rules", rules, store.data).items()
    ]
    headers = [
        "Rule",
        "Disputed alloys",
        "Mean difference",
        "MAE",
        "MAE on the outside alloys",
        "Landmarks in their intervals, of 11",
    ]
    return {"dmax-rules": [headers, *rows]}
