"""Maps of a prediction and its uncertainty over a ternary or pseudo-ternary section."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from db.fields import dmax_text
from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from glasschem.properties import NOTATION, interval_columns
from glasschem.systems import MaterialSystem
from lab_interface.plots.labels import axis_title, chance_text, known, prediction_text
from lab_interface.plots.style import AMBER, INK, Panel, label
from lab_interface.plots.ternary import add_points, ternary_map, triangle_grid

if TYPE_CHECKING:
    from surrogates.model import Surrogate

# A known composition is drawn if it is within this many percent of the section.
_NEAR_SECTION = 1.0
# Below this chance of forming a glass, a predicted property is of little use, and its map is pale.
_UNLIKELY = 0.2


def corners_around(composition: Composition, shelf: Sequence[str]) -> list[Composition]:
    """A section through a composition: its two main components, and the rest in their own proportions."""
    spare = [(name, 1.0) for name in shelf if name not in composition.components]
    amounts = [*composition.amounts, *spare[: max(0, 3 - len(composition.amounts))]]
    return [Composition.from_amounts(dict(part)) for part in (amounts[:1], amounts[1:2], amounts[2:]) if part]


def corner_name(system: MaterialSystem, corner: Composition) -> str:
    return corner.components[0] if len(corner.components) == 1 else system.format(corner)


def check_corners(corners: Sequence[Composition]) -> None:
    if np.linalg.matrix_rank(Blends.of(corners).fractions, tol=1e-4) < 3:
        raise GlassloopError("The three corners must differ, and none may be a mixture of the other two.")


def map_panels(surrogate: "Surrogate", corners: Sequence[Composition], name: str) -> list[Panel]:
    """The property `name`, the chance of the glass that it needs, and the width of its interval."""
    system, section, shares = surrogate.system, Blends.of(corners), triangle_grid()
    grid = Blends(section.components, shares @ section.fractions)
    screen = "p_bulk" if name == "dmax_mm" else "p_glass"
    table = surrogate.estimate(grid, [screen, name])
    hover = [
        label(
            system.format(composition), prediction_text(row, name), f"p_glass {chance_text(row['p_glass'])}"
        )
        for composition, row in zip(grid.compositions(), table.to_dict("records"), strict=True)
    ]
    names = [corner_name(system, corner) for corner in corners]
    low, high = (table[column] for column in interval_columns(name))
    quantity, unlikely = NOTATION[name].label, (table[screen] < _UNLIKELY).to_numpy()
    spread, spread_title = (
        (np.sqrt(high / low), "Factor either way")
        if name == "dmax_mm"
        else ((high - low) / 2, axis_title(name, "± "))
    )

    # One extreme corner, such as pure silica, would take most of the colours. A peak of Dmax is the point.
    likely = table[name] if unlikely.all() else table[name][~unlikely]
    limits = tuple(likely.quantile([0, 1] if name == "dmax_mm" else [0.01, 0.99]))
    clipped = "" if name == "dmax_mm" else " The highest and lowest 1% share the end colours."

    def draw(values: pd.Series, title: str, **options: Any) -> go.Figure:
        return ternary_map(names, shares, values.to_numpy(), title, hover=hover, **options)

    panels = [
        Panel(
            f"Predicted {quantity}",
            f"Pale where {screen} is under {_UNLIKELY:.0%}.{clipped}",
            draw(table[name], axis_title(name), faded=unlikely, limits=limits),
        ),
        Panel(
            f"Chance of {'a bulk glass' if screen == 'p_bulk' else 'a glass'} ({screen})",
            f"The pre-screen is {surrogate.screen_name}.",
            draw(100 * table[screen], f"{screen} (%)", colours="Teal", limits=(0, 100)),
        ),
        Panel(
            f"Uncertainty of {quantity}",
            "How far the 90% interval for a new measurement reaches on each side.",
            draw(spread, spread_title, colours="Purples"),
        ),
    ]
    for kind, symbol, colour, at, texts in _known_points(surrogate, section):
        for panel in panels:
            add_points(panel.figure, at, kind, texts, symbol, colour)
    return panels


def add_star(
    panels: Sequence[Panel], corners: Sequence[Composition], composition: Composition, system: MaterialSystem
) -> None:
    """Mark the composition that some maps were drawn around."""
    at, hover = _shares(Blends.of([composition]), Blends.of(corners)), [label(system.format(composition))]
    for panel in panels:
        add_points(panel.figure, at, f"This {system.noun}", hover, "star", "red", size=15)


def _shares(blends: Blends, section: Blends) -> np.ndarray:
    """Where compositions fall on a section, as shares of its three corners."""
    shares = np.clip(blends.over(section.components) @ np.linalg.pinv(section.fractions), 0, None)
    return shares / np.maximum(shares.sum(1, keepdims=True), 1e-12)


def _known_points(
    surrogate: "Surrogate", section: Blends
) -> list[tuple[str, str, str, np.ndarray, list[str]]]:
    """Known compositions on the section, by kind: its name, symbol and colour, their shares and labels."""
    fractions = surrogate.known_blends.over(section.components)
    shares = _shares(surrogate.known_blends, section)
    distance = 50 * (np.abs(fractions - shares @ section.fractions).sum(1) + 1 - fractions.sum(1))
    table = surrogate.known
    ours, bulk = table["sample"].notna().to_numpy(), (table["bulk"] == 1).to_numpy()
    cast_badly = table["dmax_high_mm"].notna() | (table["bulk"] == 0)
    failed = ((table["glass"] == 0) | (cast_badly & (table["glass"] != 1))).to_numpy()
    kinds = [
        ("Crystalline", "x", INK, ~ours & failed),
        ("Glass", "circle", "white", ~ours & ~failed & ~bulk),
        ("Bulk glass", "square", "white", ~ours & bulk),
        ("Our failure", "x", AMBER, ours & failed),
        ("Our glass", "diamond", AMBER, ours & ~failed),
    ]
    return [
        (name, symbol, colour, shares[rows], [_known_text(row) for row in table[rows].to_dict("records")])
        for name, symbol, colour, chosen in kinds
        if (rows := chosen & (distance <= _NEAR_SECTION)).any()
    ]


def _known_text(row: Mapping[str, Any]) -> str:
    values = [
        f"{notation.label} {row[name]:.4g} {notation.unit}"
        for name, notation in NOTATION.items()
        if known(row.get(name))
    ]
    low, high = (row[side] if known(row[side]) else None for side in ("dmax_low_mm", "dmax_high_mm"))
    if low != high:
        values.insert(0, f"Dmax {dmax_text(low, high)} mm")
    sample = row["sample"] if isinstance(row["sample"], str) else ""
    return label(sample, row["formula"], f"Measured {', '.join(values)}" if values else "")
