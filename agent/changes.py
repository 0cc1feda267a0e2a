"""Compositions and their predictions, as changes from the one that a campaign sets out to improve."""

import pandas as pd

from agent.objective import Objective
from agent.settings.model import Settings
from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.schema.items import Property
from surrogates.model import Surrogate

# A smaller change of an amount, in percent, is only that of rounding it to the grid.
_LEAST = 0.15


def starting_point(surrogate: Surrogate, settings: Settings) -> pd.Series:
    """The prediction for the composition `around`."""
    blend = Blends.of([Composition.from_amounts(settings.around)])
    return surrogate.estimate(blend, ["p_glass", *Objective.of(settings).names]).iloc[0]


def changes(table: pd.DataFrame, formulas: pd.Series, before: pd.Series, settings: Settings) -> list[str]:
    """For each row of predictions: how its amounts, and what is aimed at or limited, differ from `around`."""
    system, start = settings.system, Composition.from_amounts(settings.around)
    names = [name for name in Objective.of(settings).names if name in table]
    said, started = [], pd.Series(system.shown_amounts(start))
    for formula, row in zip(formulas, table.to_dict("records"), strict=True):
        moved = pd.Series(system.shown_amounts(system.parse(formula))).sub(started, fill_value=0)
        moved = moved[abs(moved) >= min(_LEAST, settings.space.within / 30)].sort_values(ascending=False)
        amounts = ", ".join(f"{step:+.2g} {name}" for name, step in moved.items())
        values = [
            f"{item.label} {round(step, 9) + 0.0:+g} {item.shown_unit}".strip()
            for item in map(system.schema.__getitem__, names)
            if pd.notna(step := _shown(row[item.column], item) - _shown(before[item.column], item))
        ]
        parts = [
            f"{amounts} ({system.shown_unit})" if amounts else "much the same amounts",
            ", ".join(values),
        ]
        said.append(f"Beside your {system.noun}: {'; '.join(filter(None, parts))}.")
    return said


def _shown(value: float, item: Property) -> float:
    """So that a change is the difference of two numbers as they are shown."""
    return float(format(item.shown(value), item.digits))
