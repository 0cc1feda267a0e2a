"""Why a composition is proposed, in one plain line."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from agent.objective import Objective
from db.rounds import predicted_for
from glasschem.schema.items import RIBBON_MM, percent
from surrogates.model import NEAR

BLIND = "Explores: spreads the first experiments over the space, as nothing is known yet."
_PURPOSES = {"explore": "Explores", "record": "Goes for the record"}


def reason(row: Mapping[str, Any], objective: Objective, unknown: Sequence[str], passed_mm: float) -> str:
    """From a row of a batch. `passed_mm` is the hardest test that this composition has passed already."""
    system, schema = objective.system, objective.system.schema
    expected = [
        f"{schema[aim.name].label} about {schema[aim.name].with_interval(row)}" for aim in objective.aims
    ]
    parts = [f"{percent(row['p_pass'])} likely to pass its test"]
    if unknown:
        labels = " or ".join(schema[name].label for name in unknown)
        parts.insert(0, f"the batch spreads out, as no {labels} has been measured yet")
    parts[0] = f"{_PURPOSES[row['purpose']]}: {parts[0]}"
    if objective.needs_rods:
        parts.append(f"{percent(row['p_bulk'])} likely to be a bulk glass")
    if expected:
        parts[-1] += f", with {' and '.join(expected)}"
    bearing = dict.fromkeys(one for name in objective.needs for one in schema.bearing_on(name))
    assumed = {name: row.get(predicted_for(name)) for name in bearing}
    if said := [schema[name].said(value) for name, value in assumed.items() if pd.notna(value)]:
        parts.append(f"predicted for {', '.join(said)}")
    for name, limit in objective.limits.items():
        if not limit.admits(row[name], row[name]):
            parts.append(f"probably breaks the limit on {schema[name].label}")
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
