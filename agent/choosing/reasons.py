"""Why a composition is proposed, in one plain line."""

from collections.abc import Mapping
from typing import Any

from agent.objective import Objective
from glasschem.literature import RIBBON_MM
from glasschem.properties import NOTATION, percent, with_interval
from glasschem.systems import MaterialSystem
from surrogates.model import NEAR

BLIND = "Explores: spreads the first experiments over the space, as nothing is known yet."
_PURPOSES = {"explore": "Explores", "record": "Goes for the record"}


def reason(row: Mapping[str, Any], objective: Objective, system: MaterialSystem, passed_mm: float) -> str:
    """From a row of a batch. `passed_mm` is the hardest test that this composition has passed already."""
    expected = [f"{NOTATION[aim.name].label} about {with_interval(row, aim.name)}" for aim in objective.aims]
    parts = [f"{_PURPOSES[row['purpose']]}: {percent(row['p_pass'])} likely to pass its test"]
    if objective.needs_rods:
        parts.append(f"{percent(row['p_bulk'])} likely to be a bulk glass")
    if expected:
        parts[-1] += f", with {' and '.join(expected)}"
    for name, limit in objective.limits.items():
        if not (limit.min or 0) <= row[name] <= (limit.max or float("inf")):
            parts.append(f"probably breaks the limit on {NOTATION[name].label}")
    if passed_mm and passed_mm < row["mould_mm"]:
        test = f"a {passed_mm:g} mm rod" if passed_mm > RIBBON_MM else "a ribbon"
        parts.append(f"passed as {test}, so it is due a harder test")
    elif row["nearest_distance"] <= NEAR:
        neighbour = row["nearest"].split(", ")[0]
        distance = float(f"{row['nearest_distance']:.2g}")
        parts.append(
            f"{distance:g} {system.unit} from {neighbour}" if distance else "made or published before"
        )
    else:
        parts.append(f"an extrapolation, as no known {system.noun} is near")
    return "; ".join(parts) + "."
