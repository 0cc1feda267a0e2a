"""What was measured on the compositions nearest to one, in words and numbers."""

from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

_NEAREST = 8
# In percent. Further off, what was measured says little of this composition.
REACH = 30


def nearest_known(known: pd.DataFrame, distances: np.ndarray, properties: tuple[str, ...]) -> pd.DataFrame:
    """The closest of `Surrogate.known`, with the lab's own first among equals."""
    table = known.assign(distance=distances.round(3))[distances <= REACH].sort_values(
        "distance", kind="stable"
    )
    samples = islice(
        table.groupby(["formula", table["sample"].astype(object).fillna("")], sort=False), _NEAREST
    )
    rows = [_merged(results, properties) for _, results in samples]
    return pd.DataFrame(rows, columns=["formula", "distance", "outcome", *properties, "source"])


def _merged(results: pd.DataFrame, properties: tuple[str, ...]) -> dict[str, Any]:
    """One row for all that is known of a sample, or of a published composition."""
    first = results.iloc[0]
    exact = results["dmax_low_mm"] == results["dmax_high_mm"]
    passed_mm, failed_mm = results["dmax_low_mm"][~exact].max(), results["dmax_high_mm"][~exact].min()
    ours, glass = pd.notna(first["sample"]), results["glass"]
    findings = {
        "bulk glass": results["bulk"].eq(1).any(),
        "glass": glass.eq(1).any() and not results["bulk"].eq(1).any(),
        "not a glass": glass.eq(0).any(),
        "crystalline as cast": glass.isna().all() and results["bulk"].eq(0).any(),
        f"Dmax ≥{passed_mm:g} mm": pd.notna(passed_mm),
        f"Dmax <{failed_mm:g} mm": pd.notna(failed_mm),
    }
    outcome = ", ".join(words for words, found in findings.items() if found)
    return {
        **first[["formula", "distance", "source"]],
        **results[list(properties)].astype(float).median(),
        "outcome": f"{outcome} (this lab, {first['sample']})".strip() if ours else outcome,
    }
