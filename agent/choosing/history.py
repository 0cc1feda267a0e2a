"""What a campaign has done, apart from its evidence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import pandas as pd


def _no_tests() -> pd.DataFrame:
    return pd.DataFrame({"formula": [], "process": [], "mould_mm": []})


@dataclass(frozen=True, eq=False)
class History:
    rounds: int = 0
    # Experiments that were proposed, and not cancelled.
    spent: int = 0
    # The `formula`, `process` and `mould_mm` of what is not yet measured, and of casts that did not fill.
    pending: pd.DataFrame = field(default_factory=_no_tests)
    unfilled: pd.DataFrame = field(default_factory=_no_tests)
    cancelled: Sequence[str] = ()

    @classmethod
    def of(
        cls, results: pd.DataFrame, earlier: pd.DataFrame, evidence: pd.DataFrame, conditions: Iterable[str]
    ) -> Self:
        """From the log's results and its `earlier` proposals."""
        # A cast whose diameter was not written down was in the mould that was proposed.
        proposed_mm = results["sample"].map(earlier.set_index("sample")["mould_mm"])
        made = results.assign(mould_mm=results["diameter_mm"].fillna(proposed_mm))
        # Made but not yet measured counts as pending, whether or not it was proposed.
        unmeasured = made[~made["failed"] & ~made["sample"].isin(evidence["sample"])]
        columns = ["sample", *_no_tests(), *conditions]
        pending = pd.concat([each.filter(columns) for each in (unmeasured, earlier[earlier["open"]])])
        cancelled = earlier["state"] == "cancelled"
        return cls(
            rounds=earlier["round"].nunique(),
            spent=int((~cancelled).sum()),
            pending=pending.drop_duplicates("sample"),
            unfilled=made[made["outcome"] == "not_filled"],
            cancelled=list(earlier["formula"][cancelled]),
        )
