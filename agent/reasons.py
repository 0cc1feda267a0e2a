"""Why a composition is proposed, in one plain line."""

from collections.abc import Mapping
from typing import Any

from agent.objective import Objective
from glasschem.properties import NOTATION, percent, with_interval
from glasschem.systems import MaterialSystem
from surrogates.model import NEAR

BLIND = "Spreads the first experiments over the space, as nothing is known yet."


def reason(row: Mapping[str, Any], objective: Objective, system: MaterialSystem, passed: str | None) -> str:
    """From a row of predictions. `passed` names the test that this composition has passed already, if any."""
    expected = [f"{NOTATION[aim.name].label} about {with_interval(row, aim.name)}" for aim in objective.aims]
    kind = "a bulk glass" if objective.screen == "bulk" else "a glass"
    chance = f"{percent(row[f'p_{objective.screen}'])} likely to be {kind}"
    parts = [f"{chance}, with {' and '.join(expected)}" if expected else chance]
    for name, limit in objective.limits.items():
        if not (limit.min or 0) <= row[name] <= (limit.max or float("inf")):
            parts.append(f"probably breaks the limit on {NOTATION[name].label}")
    if passed:
        parts.append(f"passed as {passed}, so it is due a harder test")
    elif row["nearest_distance"] <= NEAR:
        neighbour = row["nearest"].split(", ")[0]
        distance = float(f"{row['nearest_distance']:.2g}")
        parts.append(
            f"{distance:g} {system.unit} from {neighbour}" if distance else "made or published before"
        )
    else:
        parts.append(f"an extrapolation, as no known {system.noun} is near")
    return "; ".join(parts) + "."
