"""The one look of every plot."""

import html
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go

INK = "#1d2a33"
GREY = "#8493a0"
RULE = "#e4e9ed"
TEAL = "#0f6e7c"
AMBER = "#c8731a"
PLUM = "#7a4a94"

_AXIS = {"gridcolor": RULE, "linecolor": GREY, "zeroline": False, "automargin": True, "title_standoff": 10}
TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "system-ui, 'Segoe UI', Roboto, Arial, sans-serif", "size": 13, "color": INK},
        "colorway": [TEAL, AMBER, PLUM, GREY],
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 50, "r": 16, "t": 36, "b": 44},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "font_color": INK, "align": "left"},
    }
)


@dataclass(frozen=True)
class Panel:
    """A figure as a page shows it. Title and caption are plain text; a `wide` one takes the whole row."""

    title: str
    caption: str
    figure: go.Figure
    wide: bool = False


def new_figure(x_title: str = "", y_title: str = "", height: int = 360, **layout: Any) -> go.Figure:
    axes = {"xaxis": {"title": {"text": x_title}}, "yaxis": {"title": {"text": y_title}}}
    return go.Figure(layout={"template": TEMPLATE, "height": height, **axes, **layout})


def label(*lines: object) -> str:
    """Lines of users' text as one label. Plotly would read tags in them as markup, links included."""
    return "<br>".join(html.escape(str(line), quote=False) for line in lines if line)
