"""What was measured on the compositions nearest to one, in words and numbers."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from surrogates.priors.fitting import LiteratureModel

_NEAREST, _CITED = 8, 3
# A sample has a row for each of its entries.
_ROWS = 1000
# In percent. Further off, what was measured says little of this composition.
REACH = 30


def nearest_rows(blends: Blends, others: Blends, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each composition: the distances and rows of its nearest others, the earlier first among equals."""
    for part in blends.chunks():
        for distances, rows in zip(*part.neighbours(others, 3 * count), strict=True):
            order = np.lexsort([rows, distances.round(6)])[:count]
            order = order[distances[order] < 99.99]  # sharing nothing is not being near
            yield distances[order], rows[order]


def nearest_published(
    blends: Blends, literature: LiteratureModel, properties: Sequence[str]
) -> list[list[dict[str, Any]]]:
    """For each, a few: their `formula`, `distance` and `source`, and the values that they have."""
    nearest = [
        (apart[apart <= REACH], rows[apart <= REACH])
        for apart, rows in nearest_rows(blends, literature.blends, _CITED)
    ]
    rows = np.concatenate([np.zeros(0, int), *(rows for _, rows in nearest)])
    records = iter(literature.found.iloc[rows].filter(["formula", "source", *properties]).to_dict("records"))
    return [
        [
            {name: cell for name, cell in next(records).items() if pd.notna(cell)}
            | {"distance": round(float(distance), 3)}
            for distance in distances
        ]
        for distances, _ in nearest
    ]


def nearest_known(known: pd.DataFrame, distances: np.ndarray, properties: tuple[str, ...]) -> pd.DataFrame:
    """The closest of `Surrogate.known`, with the lab's own first among equals."""
    near = np.argsort(distances.round(3), kind="stable")[: min((distances <= REACH).sum(), _ROWS)]
    table = known.iloc[near].assign(distance=distances[near].round(3))
    samples = islice(
        table.groupby(["formula", table["sample"].astype(object).fillna("")], sort=False), _NEAREST
    )
    rows = [_merged(results, properties) for _, results in samples]
    return pd.DataFrame(rows, columns=["formula", "distance", "outcome", *properties, "source"])


def _merged(results: pd.DataFrame, properties: tuple[str, ...]) -> dict[str, Any]:
    """One row for all that is known of a sample, or of a published composition."""
    first = results.iloc[0]
    exact = results["dmax_at_least_mm"] == results["dmax_at_most_mm"]
    passed_mm, failed_mm = results["dmax_at_least_mm"][~exact].max(), results["dmax_at_most_mm"][~exact].min()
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
