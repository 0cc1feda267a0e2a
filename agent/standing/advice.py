"""What to change when a campaign stalls or is close to its best, and the likely cause."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from agent import policy
from agent.lab import Lab
from agent.objective import Objective
from agent.settings.model import Settings
from glasschem.elements import is_toxic
from glasschem.evidence import findings, uncontradicted
from glasschem.schema.items import percent
from glasschem.systems import shown_formula


def may_stall(
    objective: Objective, evidence: pd.DataFrame, achieved: pd.DataFrame, proposals: pd.DataFrame, count: int
) -> bool:
    """Whether the campaign could be called stalled once `count` more proposals have been made."""
    found, made = findings(uncontradicted(evidence), "sample"), proposals[proposals["state"] != "cancelled"]
    if not (found["dmax_at_least_mm"].notna() if objective.needs_rods else found["glass"] == 1).any():
        return len({*found.index, *made["sample"]}) + count >= policy.BARREN
    if not objective.aims:
        return False
    rounds = achieved["sample"].map(proposals.set_index("sample")["round"]).fillna(0)
    last_gain = _last_gain(objective, achieved.assign(round=rounds)) if len(achieved) else 0
    return (made["round"] > last_gain).sum() + count >= policy.STALLED


def _last_gain(objective: Objective, achieved: pd.DataFrame) -> int:
    """The last round that gave a new best. A sample that only matches an earlier one is no gain."""
    front = achieved[objective.on_front(achieved)]
    return front.groupby([aim.name for aim in objective.aims])["round"].min().max()


@dataclass(frozen=True, eq=False)
class Adviser:
    settings: Settings
    # The `findings` and the `round` of each sample, less those that were proposed from another space.
    samples: pd.DataFrame
    # As `Objective.achieved` gives it, with each `round`.
    achieved: pd.DataFrame
    # The latest round's summary, if the settings are still those that it had.
    latest: Mapping[str, Any]

    def advice(self) -> list[str]:
        """Nothing while the campaign is making progress; else its trouble, and what might help."""
        if moulds := self._no_moulds() or self._outgrown():
            return [moulds]
        trouble = self._no_glass() or self._out_of_reach() or self._stall()
        return [trouble, *self._addition()] if trouble else []

    @property
    def _supercooled(self) -> str:
        return f"a wider supercooled range ({self.settings.system.schema.stand_in})"

    def _no_glass(self) -> str:
        count, glass, system = len(self.samples), self.samples["glass"], self.settings.system
        if not (glass == 1).any() and count >= policy.BARREN:
            if (glass == 0).sum() < policy.BARREN / 2:
                gentler = "Spin ribbons" if self.settings.lab.spinner else "Cast thinner"
                return (
                    f"Stalled: no glass in {count} samples, but few were cooled as fast as can be. "
                    f"{gentler}, to find whether the shelf holds any."
                )
            return (
                f"Stalled: no glass in {count} samples, even at the quickest cooling. "
                f"This shelf probably holds no glass, at least among the {system.plural} that [space] allows."
            )
        rods = self.samples["dmax_at_least_mm"].notna().any()
        if Objective.of(self.settings).needs_rods and not rods and count >= policy.STALLED:
            return (
                f"Stalled: {count} samples have given ribbons, but no amorphous rod. "
                "This shelf may hold no bulk glass."
            )
        return ""

    def _outgrown(self) -> str:
        settings, lab, foreseen = self.settings, Lab.of(self.settings), self.latest.get("outgrown")
        most_mm = lab.most_mm(settings.system.blends(self.achieved["formula"]))
        passed = self.achieved[self.achieved["dmax_mm"].to_numpy() >= most_mm]
        if len(passed) and lab.casts and Objective.of(settings).aims_at_dmax:
            size_mm, cause = passed["dmax_mm"].iloc[0], f"{passed['sample'].iloc[0]} is"
        elif foreseen:
            size_mm = foreseen["mm"]
            cause = (
                f"{shown_formula(foreseen['formula'])} was judged {percent(foreseen['chance'])} likely to be"
            )
        else:
            return ""
        ingot = " with an ingot of lab.max_ingot_g" * bool(lab.max_ingot_g)
        ranking = f" So the batch looks for {foreseen['ranked_by']} at that size." if foreseen else ""
        wedge = "a thicker wedge" if settings.lab.wedge_mm else "a wedge (lab.wedge_mm)"
        return (
            f"The moulds are outgrown: {cause} a glass at {size_mm:.3g} mm, and the widest mould{ingot} "
            f"shows no more.{ranking} To go on with Dmax, add {wedge} or a wider mould. "
            f"Or limit Dmax to at least {min(size_mm, lab.reach_mm.max()):g} mm, and aim at a "
            "cheaper alloy (cost_usd_kg), a lighter one (density_g_cm3) or "
            f"{self._supercooled}."
        )

    def _no_moulds(self) -> str:
        if Lab.of(self.settings).casts or not Objective.of(self.settings).aims_at_dmax:
            return ""
        return (
            "The aim is Dmax, but the lab has no moulds and no wedge, and a ribbon shows no diameter. So "
            "batches are ribbons of the likeliest bulk glasses. Add a mould or a wedge. Or aim at what a "
            f"ribbon shows: any glass former (objective.any_glass) or {self._supercooled}."
        )

    def _out_of_reach(self) -> str:
        if not (found := self.latest.get("out_of_reach")) or self.achieved["dmax_mm"].notna().any():
            return ""
        return (
            f"No alloy in the space is likely to be a glass at {found['mm']:.3g} mm: the best of the batch, "
            f"{shown_formula(found['formula'])}, has a chance of {percent(found['chance'])}. "
            "A wedge with a thin end "
            "(lab.wedge_mm) would tell such alloys apart. Or widen [space], or aim at objective.any_glass."
        )

    def _stall(self) -> str:
        objective = Objective.of(self.settings)
        if self.achieved.empty or not objective.aims:
            return ""
        since = int((self.samples["round"] > _last_gain(objective, self.achieved)).sum())
        if self.latest.get("room", 1) < policy.LITTLE_ROOM:
            trouble = (
                f"Close to its best: no {self.settings.system.noun} in the space is likely to do better."
            )
        elif since >= policy.STALLED:
            trouble = f"Stalled: the last {since} samples have not beaten the best."
        else:
            return ""
        if binding := self._binding(self.achieved["formula"].iloc[0]):
            return f"{trouble} The best lies at the edge of {' and of '.join(binding)}, so widen that."
        return f"{trouble} No range or mould holds it back, so the limit is probably the shelf."

    def _binding(self, formula: str) -> list[str]:
        """The ranges and constraints that this composition could not move further within."""
        settings, best = self.settings, self.settings.system.parse(formula)
        near = max(settings.space.spacing, settings.space.grid)
        amounts, by_weight, ranges = best.as_dict(), settings.system.weight_percent(best), []
        for name, one in settings.ranges.items():
            amount, edges = (by_weight if one.by_weight else amounts).get(name, 0), (one.low, one.high)
            if any(
                0 < edge < 100 and abs(amount - edge) < min(near + 1e-9, (one.high - one.low) / 2)
                for edge in edges
            ):
                ranges.append(
                    f"the range of {name} ({one.low:g}-{one.high:g} {one.unit(settings.system.unit)})"
                )
        if (
            settings.around
            and best.distance(settings.system.parse(settings.space.around)) > 0.8 * settings.space.within
        ):
            ranges.append("space.within")
        constraints = [
            f"the constraint '{rule.text}'" for rule in settings.constraints if rule.slack(amounts) <= near
        ]
        return list(dict.fromkeys([*ranges, *constraints]))

    def _addition(self) -> list[str]:
        noun = self.settings.system.component_noun
        found = self.latest.get("addition")
        # A round of an earlier release may have stored any element.
        if found is None or (found and is_toxic(found["component"])):
            return []
        if found:
            return [
                f"Of all {noun}s but the very toxic, adding {found['component']} to the shelf should help "
                f"most, as in {shown_formula(found['formula'])}. "
                "That is a prediction: check its safety and cost."
            ]
        return [f"No single {noun} is expected to help if it is added to the shelf."]
