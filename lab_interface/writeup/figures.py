"""The overview's plots as SVG. Plotly needs a browser to draw one, so Matplotlib draws the same traces."""

import html
import io
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from lab_interface.plots.style import GREY, INK, TEAL, Panel

_MARKERS = {"triangle-up": "^", "triangle-down": "v"}
# Text stays text, and the same campaign gives the same file.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "glassloop", "text.parse_math": False, "font.size": 9}


def as_svg(panel: Panel) -> bytes:
    layout, file = panel.figure.layout, io.BytesIO()
    with rc_context(_STYLE):
        figure = Figure((4.2, 3.2), layout="constrained")
        axes = figure.add_subplot()
        stacked: Any = 0
        for trace in panel.figure.data:
            if trace.type == "bar":
                axes.bar(trace.x, trace.y, bottom=stacked, color=trace.marker.color, label=trace.name)
                stacked = stacked + np.asarray(trace.y)
            else:
                _scatter(axes, trace)
        for line in layout.shapes:
            draw, at = (axes.axhline, line.y0) if line.y0 == line.y1 else (axes.axvline, line.x0)
            draw(at, color=GREY, ls=":")
        axes.set(xlabel=html.unescape(layout.xaxis.title.text), ylabel=html.unescape(layout.yaxis.title.text))
        for theirs, ours, set_scale in (
            (layout.xaxis, axes.xaxis, axes.set_xscale),
            (layout.yaxis, axes.yaxis, axes.set_yscale),
        ):
            if theirs.type == "log":
                set_scale("log")
                ours.set(
                    major_locator=LogLocator(subs=(1, 2, 5)),
                    major_formatter=StrMethodFormatter("{x:g}"),
                    minor_formatter=NullFormatter(),
                )
        if layout.yaxis.rangemode == "tozero":
            axes.set_ylim(bottom=0)
        if layout.showlegend is not False:
            axes.legend(frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(file, format="svg", metadata={"Date": None, "Title": panel.title})
    return file.getvalue()


def _scatter(axes: Axes, trace: Any) -> None:
    x, y, label = np.asarray(trace.x), np.asarray(trace.y, float), trace.name
    colour = next(each for each in (trace.line.color, trace.marker.color, TEAL) if isinstance(each, str))
    if "lines" in trace.mode:
        steps = "steps-post" if trace.line.shape == "hv" else "default"
        axes.plot(x, y, color=colour, ls=":" if trace.line.dash else "-", drawstyle=steps, label=label)
        label = None
    if trace.error_x.array is not None:
        across, up = ([bar.arrayminus, bar.array] for bar in (trace.error_x, trace.error_y))
        axes.errorbar(
            x, y, np.abs(up), np.abs(across), "none", ecolor=trace.error_x.color, elinewidth=0.8, zorder=1
        )
    if "markers" in trace.mode:
        symbols = np.broadcast_to("circle" if trace.marker.symbol is None else trace.marker.symbol, len(y))
        for symbol in dict.fromkeys(symbols):
            rows = symbols == symbol
            axes.plot(
                x[rows], y[rows], _MARKERS.get(symbol, "o"), color=colour, mec=INK, mew=0.4, label=label
            )
