"""Evidence: all that is known, from the literature or from a lab, as one long table.

Each row says that a `property` of a `formula` lies from `low` to `high`. They are equal for a value, and
empty on the open side of a bound. The property `glass` is 1 or 0. Rows of one report share an `entry`.
"""

import numpy as np
import pandas as pd

from glasschem.literature import BULK_MM

TEMPERATURES = ["tg_k", "tx_k", "tl_k"]
BOUNDS = ["dmax_low_mm", "dmax_high_mm"]
_VALUES = ["glass", *TEMPERATURES]
_REPORT = ["entry", "sample", "formula", "confirmed", "source"]


def as_evidence(table: pd.DataFrame) -> pd.DataFrame:
    """The evidence in a table of reports, with a column for each property.

    Dmax is a value in `dmax_mm`, or has `BOUNDS`, or is known only to be `bulk` or not.
    """
    table = table.reset_index(drop=True)
    reports = table.reindex(columns=_REPORT).assign(entry=table.get("entry", table.index))
    reports["confirmed"] = reports["confirmed"].eq(True)
    numbers = table.reindex(columns=[*_VALUES, *BOUNDS, "dmax_mm", "bulk"]).astype(float)
    low, high = (
        numbers[side].fillna(numbers["dmax_mm"]).fillna(numbers["bulk"].map({label: BULK_MM}))
        for side, label in zip(BOUNDS, (1, 0), strict=True)
    )
    sides = {name: (numbers[name], numbers[name]) for name in _VALUES} | {"dmax_mm": (low, high)}
    rows = pd.concat(reports.assign(property=name, low=low, high=high) for name, (low, high) in sides.items())
    return rows.dropna(subset=["low", "high"], how="all").sort_index(kind="stable").reset_index(drop=True)


def findings(evidence: pd.DataFrame, by: str = "entry") -> pd.DataFrame:
    """What the evidence comes to for each `entry`, `sample` or `formula`, with a column for each property.

    Values give their median. `glass` is 1 if it ever was one, and `always_glass` if it never failed to be.
    The `BOUNDS` are the tightest, and `failed_mm` is the thinnest rod that was not a glass.
    """
    low, high, exact = evidence["low"], evidence["high"], evidence["low"] == evidence["high"]
    is_ = {name: evidence["property"] == name for name in (*_VALUES, "dmax_mm")}
    columns = {
        **{name: (evidence[name], "first") for name in ("sample", "formula", "source") if name != by},
        "glass": (low.where(is_["glass"]), "max"),
        "always_glass": (low.where(is_["glass"]), "min"),
        "dmax_low_mm": (low.where(is_["dmax_mm"]), "max"),
        "dmax_high_mm": (high.where(is_["dmax_mm"]), "min"),
        "failed_mm": (high.where(is_["dmax_mm"] & ~exact), "min"),
        **{name: (low.where(is_[name] & exact), "median") for name in ("dmax_mm", *TEMPERATURES)},
    }
    groups = pd.DataFrame({name: cells for name, (cells, _) in columns.items()}).groupby(
        evidence[by], sort=False
    )
    table = groups.agg({name: how for name, (_, how) in columns.items()})
    not_bulk = (table["dmax_high_mm"] <= BULK_MM) | (table["glass"] == 0)
    return table.assign(bulk=np.select([table["dmax_low_mm"] >= BULK_MM, not_bulk], [1, 0], np.nan))


def contradicted(evidence: pd.DataFrame) -> pd.Series:
    """Which rows say that a glass formed where another says that it cannot, or the reverse.

    Rods of one composition can do that, and so can scans of one sample. Two values of Dmax only scatter. A
    result that a person stands by is not contradicted by one that nobody does.
    """
    low, high = evidence["low"], evidence["high"]
    is_dmax, is_glass, exact = evidence["property"] == "dmax_mm", evidence["property"] == "glass", low == high

    def of_others(values: pd.Series, by: str, how: str) -> pd.Series:
        sure, every = (
            v.groupby(evidence[by]).transform(how) for v in (values.where(evidence["confirmed"]), values)
        )
        return sure.where(evidence["confirmed"], every)

    passed, failed = low.where(is_dmax & ~exact), high.where(is_dmax & ~exact)
    stated, glass = low.where(is_dmax & exact), low.where(is_glass)
    doubted = (
        (low.where(is_dmax) >= of_others(failed, "formula", "min"))
        | (passed > of_others(stated, "formula", "max"))
        | (failed <= of_others(low.where(is_dmax), "formula", "max"))
        | (glass > of_others(glass, "sample", "min"))
        | (glass < of_others(glass, "sample", "max"))
    )
    # A rod that is in doubt does not show that there was a glass either.
    return doubted | (is_glass & evidence["entry"].isin(evidence["entry"][doubted & passed.notna()]))


def uncontradicted(evidence: pd.DataFrame) -> pd.DataFrame:
    return evidence[~contradicted(evidence)]


NO_EVIDENCE = as_evidence(pd.DataFrame({"formula": pd.Series(dtype=str)}))
