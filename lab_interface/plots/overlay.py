"""Several scans or traces, one above another on the same axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import plotly.graph_objects as go

from lab_interface.plots.style import AMBER, INK, PLUM, TEAL, label, new_figure

_COLOURS = (TEAL, AMBER, PLUM, INK)
_MOST_POINTS = 3000


@dataclass(frozen=True, eq=False)
class Layer:
    """One curve, with its name and any places on it to mark."""

    name: str
    x: np.ndarray
    y: np.ndarray
    marks: Mapping[str, float] = field(default_factory=dict)


def overlay(layers: Sequence[Layer], x_title: str, y_title: str) -> go.Figure:
    """Each curve is scaled to its own range. The first is on top."""
    figure = new_figure(x_title, y_title, height=140 + 90 * max(len(layers), 2))
    figure.update_layout(showlegend=False, yaxis={"showticklabels": False, "showgrid": False})
    for place, layer in enumerate(layers):
        colour, drawn = _COLOURS[place % len(_COLOURS)], extremes(layer.y, _MOST_POINTS)
        x, y = layer.x[drawn], (layer.y[drawn] - layer.y.min()) / (np.ptp(layer.y) or 1) - 1.1 * place
        figure.add_scatter(
            x=x,
            y=y,
            name=label(layer.name),
            mode="lines",
            line={"color": colour, "width": 1.2},
            hovertemplate="%{x:.2f}",
        )
        figure.add_scatter(
            x=list(layer.marks.values()),
            y=np.interp(list(layer.marks.values()), np.maximum.accumulate(x), y),
            text=list(layer.marks),
            mode="markers+text",
            textposition="top left",
            marker={"color": colour, "size": 6},
            hovertemplate="%{text} %{x:.1f}<extra></extra>",
        )
        figure.add_annotation(
            x=0,
            xref="paper",
            xanchor="left",
            y=0.95 - 1.1 * place,
            text=label(layer.name),
            font_color=colour,
            showarrow=False,
        )
    return figure


def extremes(y: np.ndarray, most: int) -> np.ndarray:
    """The points to draw: of a very long curve, each stretch's lowest and highest, so no peak is lost."""
    if len(y) <= most:
        return np.arange(len(y))
    group = -(-2 * len(y) // most)
    stretches = np.pad(y, (0, -len(y) % group), mode="edge").reshape(-1, group)
    starts = group * np.arange(len(stretches))
    return np.unique([starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)])
