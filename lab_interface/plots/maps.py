"""Maps of a prediction and its uncertainty over a ternary or pseudo-ternary section."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.spatial import KDTree

from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.display import temperature_text
from glasschem.errors import GlassloopError
from glasschem.evidence import findings, uncontradicted
from glasschem.schema.schema import Schema
from glasschem.systems import MaterialSystem, shown_formula
from lab_interface.plots.labels import chance_text, measured_text, prediction_text
from lab_interface.plots.style import AMBER, GREY, INK, Panel, label
from lab_interface.plots.ternary import Triangle, add_points, ternary_map, triangle_grid
from surrogates.features.points import Points

if TYPE_CHECKING:
    from surrogates.model import Surrogate

# A known composition is drawn if it is within this many percent of the section.
_NEAR_SECTION = 1.0
# Below this chance of forming a glass, a predicted property is of little use, and its map is pale.
_UNLIKELY = 0.2
# As a share of the triangle's side.
_UNDER_MARKER = 0.018
_MOST_ON_A_SPOT = 4
_KINDS = {
    "Our glass": ("diamond", AMBER),
    "Our failure": ("x", AMBER),
    "Our sample, structure unknown": ("circle", AMBER),
    "Bulk glass": ("square", "white"),
    "Glass": ("circle", "white"),
    "Crystalline": ("x", INK),
    "Structure unknown": ("circle", GREY),
}


def corners_around(composition: Composition, shelf: Sequence[str]) -> list[Composition]:
    """A section through a composition: its two main components, and the rest in their own proportions."""
    spare = [(name, 1.0) for name in shelf if name not in composition.components]
    amounts = [*composition.amounts, *spare[: max(0, 3 - len(composition.amounts))]]
    return [Composition.from_amounts(dict(part)) for part in (amounts[:1], amounts[1:2], amounts[2:]) if part]


def corner_name(system: MaterialSystem, corner: Composition) -> str:
    return corner.components[0] if len(corner.components) == 1 else system.shown(corner)


def triangle_of(system: MaterialSystem, corners: Sequence[Composition], shares: np.ndarray) -> Triangle:
    return Triangle([corner_name(system, corner) for corner in corners], system.shown_unit, shares)


def mixtures(system: MaterialSystem, section: Blends, shares: np.ndarray) -> Blends:
    """The compositions at these shares of a section's three corners, which are in the shown unit."""
    moles = shares / (section.fractions @ system.shown_weights(section.components))
    return Blends(section.components, moles / moles.sum(1, keepdims=True).clip(1e-12) @ section.fractions)


def check_corners(corners: Sequence[Composition]) -> None:
    if np.linalg.matrix_rank(Blends.of(corners).fractions, tol=1e-4) < 3:
        raise GlassloopError("The three corners must differ, and none may be a mixture of the other two.")


def map_panels(surrogate: "Surrogate", corners: Sequence[Composition], name: str) -> list[Panel]:
    """The property `name`, the chance of the glass that it needs, and the width of its interval."""
    system, section, shares = surrogate.system, Blends.of(corners), triangle_grid()
    grid = mixtures(system, section, shares)
    screen = "p_bulk" if name == "dmax_mm" else "p_glass"
    item = surrogate.predictable(name)
    table = surrogate.estimate(grid, [screen, name])
    points = _known_points(surrogate, section)
    marked = np.reshape(list(points["shares"]), (-1, 3))
    # Under a marker, the pointer is to find what was measured.
    covered = KDTree(marked).query(shares, p=np.inf)[0] < _UNDER_MARKER
    hover = [
        None
        if hidden
        else label(
            system.shown(composition), prediction_text(row, item), f"p_glass {chance_text(row['p_glass'])}"
        )
        for composition, row, hidden in zip(
            grid.compositions(), table.to_dict("records"), covered, strict=True
        )
    ]
    triangle = triangle_of(system, corners, shares)
    low, high = (table[column] for column in item.interval)
    quantity, unlikely = item.label, (table[screen] < _UNLIKELY).to_numpy()
    spread, spread_title = (
        (np.sqrt(high / low), "Factor either way")
        if name == "dmax_mm"
        else ((high - low) / 2, item.title("± "))
    )

    # One extreme corner, such as pure silica, would take most of the colours. A peak of Dmax is the point.
    shown = item.shown(table[name])
    likely = shown if unlikely.all() else shown[~unlikely]
    limits = tuple(likely.quantile([0, 1] if name == "dmax_mm" else [0.01, 0.99]))
    clipped = "" if name == "dmax_mm" else " The highest and lowest 1% share the end colours."

    def draw(values: pd.Series, title: str, **options: Any) -> go.Figure:
        return ternary_map(triangle, values.to_numpy(), title, hover=hover, **options)

    panels = [
        Panel(
            f"Predicted {quantity}",
            f"Pale where {screen} is under {_UNLIKELY:.0%}.{clipped} {surrogate.terms}".strip(),
            draw(shown, item.title(), faded=unlikely, limits=limits),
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
    if name == "tl_k":
        liquidus_k = pd.Series(Points(grid).alloys.melts.liquidus_k)
        texts = [
            text and label(system.shown(one), f"{temperature_text(value)}, calculated")
            for text, one, value in zip(hover, grid.compositions(), liquidus_k, strict=True)
        ]
        panels.append(
            Panel(
                "Calculated liquidus",
                "From a model of the liquid and the Materials Project's compounds. It shows "
                "where eutectics and compounds lie, but is often 170 degrees out, and far more with P, Pd "
                "or Pt.",
                ternary_map(triangle, item.shown(liquidus_k.to_numpy()), item.title(), hover=texts),
            )
        )
    for kind, (symbol, colour) in reversed(_KINDS.items()):
        rows = (points["kind"] == kind).to_numpy()
        for panel in panels if rows.any() else ():
            add_points(panel.figure, marked[rows], kind, list(points["text"][rows]), symbol, colour)
    return panels


def add_star(
    panels: Sequence[Panel], corners: Sequence[Composition], composition: Composition, system: MaterialSystem
) -> None:
    """Mark the composition that some maps were drawn around."""
    at = _shares(system, Blends.of([composition]), Blends.of(corners))
    for panel in panels:
        add_points(panel.figure, at, f"This {system.noun}", None, "star", "red", size=15)


def _shares(system: MaterialSystem, blends: Blends, section: Blends) -> np.ndarray:
    """Where compositions fall on a section, as shares of its three corners."""
    shares = np.clip(blends.over(section.components) @ np.linalg.pinv(section.fractions), 0, None)
    shares = shares * (section.fractions @ system.shown_weights(section.components))
    return shares / np.maximum(shares.sum(1, keepdims=True), 1e-12)


def _known_points(surrogate: "Surrogate", section: Blends) -> pd.DataFrame:
    """Known compositions on the section, the lab's first: `kind`, `shares` of the corners, and `text`."""
    ours = findings(uncontradicted(surrogate.evidence), "sample", surrogate.system.schema).reset_index()
    of_corners = surrogate.known_blends.share_of(section.components) >= 1 - _NEAR_SECTION / 100 - 1e-9
    published = surrogate.known["sample"].isna().to_numpy() & of_corners
    table = pd.concat([ours, surrogate.known[published]], ignore_index=True)
    blends = surrogate.system.blends(ours["formula"]).join(surrogate.known_blends[published])
    fractions, shares = blends.over(section.components), _shares(surrogate.system, blends, section)
    on_section = mixtures(surrogate.system, section, shares).fractions
    near = 50 * (np.abs(fractions - on_section).sum(1) + 1 - fractions.sum(1)) <= _NEAR_SECTION
    table, shares = table[near], shares[near]
    own, glass = table["sample"].notna(), (table["glass"] == 1) | (table["bulk"] == 1)
    failed = ~glass & ((table["glass"] == 0) | table["dmax_at_most_mm"].notna() | (table["bulk"] == 0))
    cases = [own & glass, own & failed, own, table["bulk"] == 1, glass, failed]
    table = table.assign(kind=np.select(cases, list(_KINDS)[:-1], list(_KINDS)[-1]), shares=list(shares))
    # Markers on one spot hide each other, so each tells of them all.
    spots = np.unique(shares.round(2), axis=0, return_inverse=True)[1].ravel()
    is_told = table.groupby(spots).cumcount().to_numpy() < _MOST_ON_A_SPOT
    texts = defaultdict(list)
    for spot, text in zip(spots[is_told], _known_texts(table[is_told], surrogate.system.schema), strict=True):
        texts[spot].append(text)
    return table.assign(text=["<br>".join(texts[spot]) for spot in spots])


def _known_texts(table: pd.DataFrame, schema: Schema) -> Iterator[str]:
    values: list[list[str]] = [[] for _ in range(len(table))]
    for item in map(schema.__getitem__, schema.predicted):
        value, *sides = table.reindex(columns=[item.column, *item.bounds]).to_numpy(float).T
        low, high = np.where(np.isnan(value), sides, value)
        for row in np.flatnonzero(np.isfinite(low) | np.isfinite(high)):
            values[row].append(f"{item.label} {measured_text(float(low[row]), float(high[row]), item)}")
    for (sample, formula, kind), said in zip(
        table[["sample", "formula", "kind"]].to_numpy(), values, strict=True
    ):
        name = f"{sample}, " * isinstance(sample, str) + shown_formula(formula)
        yield label(f"{name}: {kind.lower()}", f"Measured {', '.join(said)}" if said else "")
