"""What to change when a campaign stalls or is close to its best, and the likely cause."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from agent.objective import Objective
from agent.settings import Settings

# This many failures with no glass among them, or this many experiments with no new best, is a stall.
BARREN, _STALLED = 12, 18
# Close to its best: a batch spent wholly on beating the best would have less than this chance.
LITTLE_ROOM = 0.15


@dataclass(frozen=True, eq=False)
class Adviser:
    settings: Settings
    # The `findings` and the `round` of each sample, less those that were proposed from another space.
    samples: pd.DataFrame
    # As `Objective.achieved` gives it, with each `round`.
    achieved: pd.DataFrame
    # The latest round's summary, if it had this space and objective.
    latest: Mapping[str, Any]

    def advice(self) -> list[str]:
        """Nothing while the campaign is making progress; else its trouble, and what might help."""
        trouble = self._no_glass() or self._widest_mould() or self._stall()
        return [trouble, *self._addition()] if trouble else []

    def _no_glass(self) -> str:
        count, glass, system = len(self.samples), self.samples["glass"], self.settings.system
        if not (glass == 1).any() and count >= BARREN:
            if (glass == 0).sum() < BARREN / 2:
                return (
                    f"Stalled: no glass in {count} samples, but few were cooled as fast as can be. "
                    "Spin ribbons, to find whether the shelf holds any."
                )
            return (
                f"Stalled: no glass in {count} samples, even at the quickest cooling. "
                f"This shelf probably holds no glass, at least among the {system.plural} that [space] allows."
            )
        rods = self.samples["dmax_at_least_mm"].notna().any()
        if Objective.of(self.settings).needs_rods and not rods and count >= _STALLED:
            cause = (
                "This shelf may hold no bulk glass." if self.settings.moulds_mm else "[lab] lists no moulds."
            )
            return f"Stalled: {count} samples have given ribbons, but no amorphous rod. {cause}"
        return ""

    def _widest_mould(self) -> str:
        widest_mm, aims = max(self.settings.moulds_mm, default=np.inf), Objective.of(self.settings).aims
        passed = self.achieved[self.achieved["dmax_mm"] >= widest_mm]
        if passed.empty or not any(aim.name == "dmax_mm" for aim in aims):
            return ""
        return (
            f"{passed['sample'].iloc[0]} is a glass in the widest mould ({widest_mm:g} mm), so no cast can "
            "show that another alloy is better. Add a wider mould to campaign.toml, or change the objective."
        )

    def _stall(self) -> str:
        objective = Objective.of(self.settings)
        if self.achieved.empty or not objective.aims:
            return ""
        # A sample that only matches an earlier one is no gain.
        front = self.achieved[objective.on_front(self.achieved)]
        last_gain = front.groupby([aim.name for aim in objective.aims])["round"].min().max()
        since = int((self.samples["round"] > last_gain).sum())
        if self.latest.get("room", 1) < LITTLE_ROOM:
            trouble = (
                f"Close to its best: no {self.settings.system.noun} in the space is likely to do better."
            )
        elif since >= _STALLED:
            trouble = f"Stalled: the last {since} samples have not beaten the best."
        else:
            return ""
        if binding := self._binding(self.achieved["formula"].iloc[0]):
            return f"{trouble} The best lies at the edge of {' and of '.join(binding)}, so widen that."
        return f"{trouble} No range or mould is binding, so the limit is probably the shelf."

    def _binding(self, formula: str) -> list[str]:
        """The ranges and constraints that this composition could not move further within."""
        settings, amounts = self.settings, self.settings.system.parse(formula).as_dict()
        near = max(settings.space.spacing, settings.space.grid)
        ranges = [
            f"the range of {name} ({low:g}-{high:g} {settings.system.unit})"
            for name, (low, high) in settings.ranges.items()
            if any(0 < edge < 100 and abs(amounts.get(name, 0) - edge) <= near for edge in (low, high))
        ]
        percent = np.array([amounts.get(name, 0) for name in settings.components])
        constraints = [
            f"the constraint '{rule.text}'"
            for rule in settings.constraints
            if np.abs(percent @ rule.weights - [rule.low, rule.high]).min()
            <= near * np.abs(rule.weights).max()
        ]
        return list(dict.fromkeys([*ranges, *constraints]))

    def _addition(self) -> list[str]:
        noun = self.settings.system.component_noun
        if self.latest.get("addition") is None:
            return []
        if found := self.latest["addition"]:
            return [
                f"Of all {noun}s, adding {found['component']} to the shelf should help most, "
                f"as in {found['formula']}. That is a prediction: check its safety and cost."
            ]
        return [f"No one {noun}, added to the shelf, is expected to help."]
