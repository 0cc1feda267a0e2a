"""What a round did."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lab_interface.entries.inbox import InboxReport

_NAMES_SHOWN = 8


@dataclass(frozen=True)
class RoundOutcome:
    inbox: InboxReport
    retrained: bool
    # The new batch; or None, and the samples of the last batch that are still open, with what each waits for.
    batch: pd.DataFrame | None
    waiting_for: dict[str, str]
    report: Path

    @property
    def waiting(self) -> list[str]:
        return list(self.waiting_for)

    @property
    def message(self) -> str:
        training = "The models were retrained." if self.retrained else "The models were up to date."
        if self.batch is None:
            waits = [f"{sample} (waiting for {what})" for sample, what in self.waiting_for.items()]
            proposing = f"No new batch until these are done, closed or cancelled: {_listed(waits)}."
        else:
            proposing = f"Proposed {_listed(list(self.batch['sample']))}."
        return f"{self.inbox} {training} {proposing}"


def _listed(samples: list[str]) -> str:
    more = len(samples) - _NAMES_SHOWN
    return ", ".join(samples[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
