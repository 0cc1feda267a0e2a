"""Why each composition is proposed: what it is beside the known glasses, and what its test would show."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from agent.changes import changes, starting_point
from agent.choosing.batch import Batch, BatchSelection
from db.rounds import predicted_for
from glasschem.blends import NEAR
from glasschem.composition import ROUNDING_DISTANCE
from glasschem.schema.items import BULK_MM, RIBBON_MM, percent


@dataclass(frozen=True, eq=False)
class Reasons:
    selection: BatchSelection
    batch: Batch
    # The batch with its predictions, and the `purpose` of each pick.
    table: pd.DataFrame

    def __iter__(self) -> Iterator[str]:
        surrogate, settings = self.selection.surrogate, self.selection.settings
        cautions = surrogate.system.cautions(self.batch.blends)
        changed = changes(self.table, self.table["formula"], self._start, settings) if settings.around else []
        for index, row in enumerate(self.table.to_dict("records")):
            clauses = [self._what(index, row), self._test(index, row), self._expected(index, row)]
            sentences = [f"{text[0].upper()}{text[1:]}." for text in clauses if text]
            yield " ".join(filter(None, [*changed[index : index + 1], *sentences, cautions[index]]))

    @cached_property
    def _start(self) -> pd.Series:
        return starting_point(self.selection.surrogate, self.selection.settings)

    @cached_property
    def _nearest(self) -> list[tuple[pd.Series, float]]:
        """For each pick, a known glass and its distance; or nothing, if none is known."""
        surrogate, found = self.selection.surrogate, []
        glasses, known = surrogate.known_glasses, surrogate.known[surrogate.known["glass"] == 1]
        # The lab's own result says more than a published one that is about as near.
        factors = np.where(known["source"] == "this lab", 1, 2)
        for index in range(len(self.table) if len(glasses) else 0):
            distances = self.batch.blends[[index]].distances(glasses)[0]
            nearest = np.argmin(distances * factors)
            nearest = nearest if distances[nearest] <= NEAR else np.argmin(distances)
            found.append((known.iloc[int(nearest)], distances[nearest]))
        return found

    @cached_property
    def _brackets(self) -> np.ndarray:
        return np.column_stack(self.selection.testing.bracket_mm(self.batch.blends))

    def _what(self, index: int, row: Mapping[Any, Any]) -> str:
        shown_mm, passed_mm, _ = self._brackets[index]
        if row["purpose"] == "reference":
            return "the reference alloy, which measures how this lab compares with the literature"
        if shown_mm > passed_mm:
            return f"a wedge or a plate of it has shown a Dmax of {shown_mm:.2g} mm, and no rod has yet"
        if passed_mm and passed_mm < self.batch.tests[index].reach_mm[1]:
            test = f"a {passed_mm:g} mm rod" if passed_mm > RIBBON_MM else "a ribbon"
            return f"it passed as {test}, so it is due a harder test"
        parts = [self._place_in_spread(index) if self.selection.spreads else "", self._beside_known(index)]
        return "; ".join(filter(None, parts))

    def _beside_known(self, index: int) -> str:
        if not self._nearest:
            return ""
        system, (glass, distance) = self.selection.surrogate.system, self._nearest[index]
        named = f"{system.shown(glass['formula'])} ({self._known_as(glass)})"
        if distance > NEAR:
            return f"an extrapolation: the nearest known glass, {named}, is {distance:.0f} {system.unit} away"
        if distance < ROUNDING_DISTANCE:
            return f"it is {named}"
        theirs = pd.Series(system.shown_amounts(system.parse(glass["formula"])))
        steps = self._amounts.iloc[index].sub(theirs, fill_value=0).round(9)
        steps = steps[abs(steps) >= abs(steps).max() / 3]
        changes = [
            *(
                f"{step:.2g} {system.shown_unit} more {name}"
                for name, step in steps[steps > 0].nlargest(2).items()
            ),
            *(f"{-step:.2g} less {name}" for name, step in steps[steps < 0].nsmallest(2).items()),
        ]
        return f"{named} with {' and '.join(filter(None, [', '.join(changes[:-1]), changes[-1]]))}"

    @property
    def _amounts(self) -> pd.DataFrame:
        blends, system = self.batch.blends, self.selection.surrogate.system
        return pd.DataFrame(
            blends.percents(system.shown_weights(blends.components)), columns=[*blends.components]
        )

    def _known_as(self, glass: pd.Series) -> str:
        if glass["source"] != "this lab":
            return f"published at {glass['dmax_mm']:g} mm" if glass["dmax_mm"] > 0 else "published"
        shown_mm = glass["dmax_at_least_mm"]
        return f"{glass['sample']}, a glass" + f" at {shown_mm:.2g} mm" * bool(shown_mm > 0)

    def _place_in_spread(self, index: int) -> str:
        """The components of which it has more, or less, than any other pick, the most marked first."""
        amounts, system = self._amounts, self.selection.surrogate.system
        own, rest = amounts.iloc[index], amounts.drop(index=index)
        margins = pd.concat({"most": own - rest.max(), "least": rest.min() - own}) / (np.ptp(amounts) or 1)
        marked = [
            f"the {side} {name} ({own[name]:.3g} {system.shown_unit})" if own[name] else f"no {name}"
            for side, name in margins[margins > 1e-9].nlargest(2).index
        ]
        where = f"has {' and '.join(marked)}" if marked else "lies between the others"
        return f"in a batch that spreads out, it {where}"

    def _test(self, index: int, row: Mapping[Any, Any]) -> str:
        selection, test, chance = self.selection, self.batch.tests[index], percent(row["p_pass"])
        if test.wedge_mm:
            throughout = selection.surrogate.pass_chances(
                self.batch.picks[index : index + 1], np.array(test.reach_mm)
            )[0, 1]
            return f"its wedge is {percent(row['p_pass'] - throughout)} likely to show where the glass ends"
        if not test.mould_mm:
            rod = (
                f", and a rod of {BULK_MM:g} mm {percent(row['p_bulk'])}" if selection.wish.needs_rods else ""
            )
            return f"its {test.piece} is {chance} likely to be a glass{rod}"
        widest_mm = selection.testing.widest_mm
        beats = selection.wish.is_widest_rod and test.mould_mm > widest_mm > 0
        return (
            f"its {test.piece} is {chance} likely to pass"
            + f", and would beat the widest, {widest_mm:g} mm" * beats
        )

    def _expected(self, index: int, row: Mapping[Any, Any]) -> str:
        objective = self.selection.objective
        schema, parts = objective.system.schema, []
        if self.selection.spreads and self.selection.surrogate.known.empty:
            return ""
        for aim in objective.aims:
            merits = aim.merit(self.table[aim.name].to_numpy(float))
            leads = len(merits) > 1 and np.argmax(merits) == index
            item, given = schema[aim.name], " if bulk" * (aim.name == "dmax_mm")
            about = "is" if aim.name in schema.estimated else "about"
            given += ", by its first guess alone" * (aim.name in self.selection.surrogate.guessed)
            parts.append(
                f"{item.label} {about} {item.with_interval(row)}{given}" + ", the batch's best" * bool(leads)
            )
        if unknown := self.selection.unknown:
            parts.append(f"no {' or '.join(schema[name].label for name in unknown)} has been measured yet")
        bearing = dict.fromkeys(one for name in objective.needs for one in schema.bearing_on(name))
        assumed = {name: row.get(predicted_for(name)) for name in bearing}
        if said := [schema[name].said(value) for name, value in assumed.items() if pd.notna(value)]:
            parts.append(f"predicted for {', '.join(said)}")
        for name, limit in objective.limits.items():
            if not limit.admits(row[name], row[name]):
                parts.append(f"it probably breaks the limit on {schema[name].label}")
        return "; ".join(parts)
