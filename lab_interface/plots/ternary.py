"""Filled maps on a triangle, whose corners may be pure components or mixtures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.interpolate import LinearNDInterpolator
from scipy.ndimage import gaussian_filter
from scipy.spatial import Delaunay, KDTree

from lab_interface.plots.style import GREY, INK, label, new_figure

# Where the three corners are drawn: left, right and top.
_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_TOP = _CORNERS[2, 1]
# This many points are drawn small, so that the map shows between them.
_CROWD = 100
# The most characters of a name that fit along an edge.
_LONGEST = 36
_X, _Y = np.linspace(0, 1, 81), np.linspace(0, _TOP, 71)


@dataclass(frozen=True, eq=False)
class Triangle:
    """The names of the left, right and top corners, their unit, and the (n, 3) shares that are mapped."""

    corners: Sequence[str]
    unit: str
    shares: np.ndarray

    def surface(self, heights: np.ndarray) -> np.ndarray:
        """From a height at each of the `shares`. Outside the triangle, the nearest counts."""
        inside = LinearNDInterpolator(self._triangulation, heights)(_X, _Y[:, None])
        return np.where(np.isnan(inside), heights[self._nearest], inside).astype(np.float32)

    @cached_property
    def _triangulation(self) -> Delaunay:
        return Delaunay(self.shares @ _CORNERS)

    @cached_property
    def _nearest(self) -> np.ndarray:
        return KDTree(self.shares @ _CORNERS).query(np.dstack(np.meshgrid(_X, _Y)))[1]


def triangle_grid(steps: int = 40) -> np.ndarray:
    """Every mixture of three corners in whole steps, as (n, 3) shares that add up to 1."""
    first, upper = np.triu_indices(steps + 1)
    return np.column_stack([first, upper - first, steps - upper]) / steps


def ternary_map(
    triangle: Triangle,
    values: np.ndarray,
    scale_title: str,
    *,
    hover: Sequence[str | None] | None = None,
    colours: str = "Viridis",
    limits: tuple[float, float] | None = None,
    faded: np.ndarray | None = None,
) -> go.Figure:
    """Colour the triangle by `values` at its shares, paler where `faded` is true.

    Plotly's ternary axes take no filled contours, so the triangle is drawn on plain axes.
    """
    low, high = limits or (None, None)
    figure = new_figure(height=480, **_layout(triangle))
    figure.add_contour(
        x=_X,
        y=_Y,
        z=triangle.surface(np.asarray(values, float)),
        zmin=low,
        zmax=high,
        colorscale=colours,
        ncontours=18,
        line_width=0,
        hoverinfo="skip",
        colorbar={"title": {"text": scale_title, "side": "right"}, "thickness": 12, "len": 0.75},
    )
    if faded is not None and faded.any():
        figure.add_contour(
            x=_X,
            y=_Y,
            z=gaussian_filter(triangle.surface(faded.astype(float)), 1.2),
            # Plotly fills the side that breaks the constraint.
            contours={"type": "constraint", "operation": "<", "value": 0.5},
            fillcolor="rgba(240,242,244,0.85)",
            line_width=0,
            hoverinfo="skip",
            showlegend=False,
        )
    _add_frame(figure)
    if hover is not None:
        x, y = (triangle.shares[list(map(bool, hover))] @ _CORNERS).T
        figure.add_scatter(
            x=x,
            y=y,
            text=np.array(list(filter(None, hover)), object),  # Plotly is slow to check a long list
            mode="markers",
            marker_opacity=0,
            hoverinfo="text",
            showlegend=False,
        )
    return figure


def add_points(
    figure: go.Figure,
    shares: np.ndarray,
    name: str,
    hover: Sequence[str] | None,
    symbol: str,
    colour: str = "white",
    size: int | None = None,
) -> None:
    """Draw known compositions on a map."""
    x, y = (shares @ _CORNERS).T
    marker = {
        "symbol": symbol,
        "size": size or (7 if len(x) < _CROWD else 4),
        "color": colour,
        "line": {"color": INK, "width": 0.7},
    }
    figure.add_scatter(
        x=x,
        y=y,
        name=name,
        text=hover and np.array(hover, object),
        mode="markers",
        marker=marker,
        hoverinfo="text" if hover else "skip",
        showlegend=True,
    )


def _add_frame(figure: go.Figure) -> None:
    """Blank out what lies outside the triangle, and draw its edges and grid."""
    plain = {"hoverinfo": "skip", "showlegend": False, "mode": "lines"}
    for edge, beyond in ((0, -0.02), (1, 1.02)):
        figure.add_scatter(
            x=[edge, 0.5, 0.5, beyond, beyond],
            y=[0, _TOP, _TOP + 0.02, _TOP + 0.02, 0],
            fill="toself",
            fillcolor="white",
            line_width=0,
            **plain,
        )
    grid, ticks = [], []
    for turn, offset in enumerate([(-0.04, 0.02), (0, -0.035), (0.04, 0.02)]):
        own, following, previous = np.roll(_CORNERS, -turn, axis=0)
        for share in (0.2, 0.4, 0.6, 0.8):
            start, end = share * own + (1 - share) * previous, share * own + (1 - share) * following
            grid += [start, end, (np.nan, np.nan)]
            ticks.append((*(start + offset), f"{share:.0%}"[:-1]))
    x, y = np.array(grid).T
    figure.add_scatter(x=x, y=y, line={"color": "rgba(150,160,170,0.45)", "width": 1}, **plain)
    x, y = _CORNERS[[0, 1, 2, 0]].T
    figure.add_scatter(x=x, y=y, line={"color": INK, "width": 1}, **plain)
    x, y, text = zip(*ticks, strict=True)
    figure.add_scatter(x=x, y=y, text=text, textfont={"color": GREY, "size": 11}, **plain | {"mode": "text"})


def _layout(triangle: Triangle) -> dict[str, Any]:
    """The names of the corners and the edges, on hidden axes."""
    places = [(-0.04, -0.15, "left"), (1.04, -0.15, "right"), (0.5, _TOP + 0.05, "center")]
    # Each edge's numbers are the share of the corner that they rise towards.
    edges = [(0.15, 0.49, -60, "← {}"), (0.5, -0.085, 0, "{} →"), (0.85, 0.49, 60, "← {}")]
    names = []
    for name, (x, y, anchor), (across, up, angle, text) in zip(triangle.corners, places, edges, strict=True):
        named = label(
            f"{name.removesuffix(' wt%') if len(name) <= _LONGEST else 'The mixture'} ({triangle.unit})"
        )
        names += [
            {"x": x, "y": y, "text": f"<b>{label(name)}</b>", "xanchor": anchor},
            {"x": across, "y": up, "text": text.format(named), "textangle": angle, "font": {"size": 11}},
        ]
    hidden = {"visible": False, "constrain": "domain"}
    return {
        "annotations": [each | {"showarrow": False} for each in names],
        "xaxis": {"range": [-0.06, 1.06], **hidden},
        "yaxis": {"range": [-0.19, _TOP + 0.09], "scaleanchor": "x", **hidden},
        "margin": {"l": 4, "r": 4, "t": 30, "b": 4},
    }
