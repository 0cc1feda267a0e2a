"""What was measured on the compositions nearest to one, in words and numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.evidence import BOUNDS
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


def closest(distances: np.ndarray, count: int) -> np.ndarray:
    """The rows of the least distances within `REACH`, nearest first, and the earlier first among equals."""
    return pd.Series(distances)[distances <= REACH].nsmallest(count).index.to_numpy()


def nearest_known(known: pd.DataFrame, distances: np.ndarray, properties: tuple[str, ...]) -> pd.DataFrame:
    """The closest of `Surrogate.known`, with the lab's own first among equals."""
    near = closest(distances, _ROWS)
    table = known.iloc[near].assign(distance=distances[near])
    samples = table.groupby(["formula", table["sample"].astype(object).fillna("")], sort=False).ngroup()
    results = table[samples < _NEAREST].groupby(samples)
    merged = results[["formula", "distance", "source"]].first().join(results[list(properties)].median())
    merged["outcome"] = [_outcome(each) for _, each in results]
    return merged[["formula", "distance", "outcome", *properties, "source"]].reset_index(drop=True)


def _outcome(results: pd.DataFrame) -> str:
    """Of all that is known of a sample, or of a published composition."""
    least_mm, most_mm, glass, bulk = (results[name].to_numpy(float) for name in (*BOUNDS, "glass", "bulk"))
    passed_mm, failed_mm = (
        extreme.reduce(each[least_mm != most_mm], initial=np.nan)
        for extreme, each in ((np.fmax, least_mm), (np.fmin, most_mm))
    )
    findings = {
        "bulk glass": 1 in bulk,
        "glass": 1 in glass and 1 not in bulk,
        "not a glass": 0 in glass,
        "crystalline as cast": np.isnan(glass).all() and 0 in bulk,
        f"Dmax ≥{passed_mm:g} mm": pd.notna(passed_mm),
        f"Dmax <{failed_mm:g} mm": pd.notna(failed_mm),
    }
    outcome = ", ".join(words for words, found in findings.items() if found)
    sample = results["sample"].iloc[0]
    return f"{outcome} (this lab, {sample})".strip() if pd.notna(sample) else outcome
