"""A DSC run with the tangents behind each temperature."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from db.fields import TEMPERATURES
from glasschem.display import degrees, temperature, temperature_text
from glasschem.schema.schema import SHARED
from lab_interface.dsc.analysis import DscAnalysis
from lab_interface.dsc.curve import Corner, Curve, Line
from lab_interface.dsc.trace import Segment
from lab_interface.plots.overlay import Layer, overlay
from lab_interface.plots.style import AMBER, GREY, INK, PLUM, TEAL, label, new_figure

_MOST_POINTS = 4000
_MOST_SEGMENTS = 12


def _thinned(segment: Segment) -> tuple[list[float], list[float]]:
    every = -(-len(segment.signal) // _MOST_POINTS)
    return temperature(segment.temperature_k[::every]).round(3).tolist(), segment.signal[::every].tolist()


def _signal(curve: Curve, line: Line, temperatures_k: np.ndarray) -> list[float]:
    """A line of the levelled curve, in the file's own signal."""
    level = line.level + line.slope * (temperatures_k - line.temperature_k)
    return (curve.sign * level + np.interp(temperatures_k, curve.temperature_k, curve.drift)).tolist()


def _draw_corner(figure: go.Figure, curve: Curve, corner: Corner, name: str, colour: str) -> None:
    at_k = corner.temperature_k
    inwards_k = np.sign(corner.tangent.slope) * corner.width_k
    reach_k = np.sign(inwards_k) * max(corner.width_k, 0.015 * np.ptp(curve.temperature_k))
    baseline_k = at_k + reach_k * np.linspace(-1.7, 0.8, 8)
    tangent_k = at_k + inwards_k * np.array([-0.15, 0, 1.0])
    text = f"{name} {temperature_text(at_k, '.1f')}"
    figure.add_scatter(
        x=[*temperature(baseline_k).tolist(), None, *temperature(tangent_k).tolist()],
        y=[*_signal(curve, corner.baseline, baseline_k), None, *_signal(curve, corner.tangent, tangent_k)],
        mode="lines",
        line={"color": colour, "width": 1.3},
        name=text,
        hoverinfo="skip",
        showlegend=False,
    )
    # Each label goes on the side away from its peak, where the plot is empty.
    figure.add_annotation(
        x=temperature(at_k),
        y=_signal(curve, corner.baseline, np.array([at_k]))[0],
        text=text,
        font_color=colour,
        arrowcolor=colour,
        arrowwidth=1,
        ax=30 if name == "Tl" else -30,
        ay=38 * curve.sign,
    )


def overlay_traces(named: Sequence[tuple[str, DscAnalysis, Mapping[str, Any]]]) -> go.Figure:
    """Each analysed heating with exotherms up, marked with the temperatures that come with it."""
    layers = []
    for name, analysis, values in named:
        segment = analysis.segment or analysis.trace.segments[0]
        marks = {SHARED[key].label: temperature(values[key]) for key in TEMPERATURES if values.get(key)}
        signal = -segment.signal if analysis.exo == "down" else segment.signal
        name += " (sign unknown)" * (not analysis.exo)
        layers.append(Layer(name, temperature(segment.temperature_k), signal, marks))
    return overlay(layers, f"Temperature ({degrees()})", "Heat flow, scaled, exo up")


def plot_trace(analysis: DscAnalysis, edits: Mapping[str, float | None] | None = None) -> go.Figure:
    """The analysed heating, signed as in the file. Other segments are a click away in the legend.

    `edits` are the temperatures that a person put in the place of the analysis's.
    """
    trace, edits = analysis.trace, edits or {}
    unit = f" ({label(trace.signal_unit)})" if trace.signal_unit else ""
    direction = f", exothermic {analysis.exo}" if analysis.exo else ""
    figure = new_figure(f"Temperature ({degrees()})", f"Heat flow{unit}{direction}", height=440)
    rate = f", {analysis.heating_rate_k_min:g} K/min" if analysis.heating_rate_k_min else ""
    figure.update_layout(
        title={"text": label(trace.name + rate), "font_size": 14},
        legend={"y": -0.2, "yanchor": "top"},
        showlegend=len(trace.segments) > 1,
    )
    shown = [each for n, each in enumerate(trace.segments) if n < _MOST_SEGMENTS or each is analysis.segment]
    for segment in shown:
        x, y = _thinned(segment)
        main = segment is analysis.segment
        figure.add_scatter(
            x=x,
            y=y,
            mode="lines",
            name=f"{segment.number}: {segment.kind}",
            line={"color": INK if main else GREY, "width": 1.5},
            visible=True if main or analysis.segment is None else "legendonly",
            hovertemplate=f"%{{x:.1f}} {degrees()}, %{{y:.4g}}<extra></extra>",
        )
    if found := analysis.found:
        corners = (
            ("Tg", found.step.onset if found.step else None, found.curve, TEAL),
            ("Tx", found.tx, found.curve.flipped(), AMBER),
            ("Tm", found.tm, found.curve, PLUM),
            ("Tl", found.tl, found.curve, PLUM),
        )
        for name, corner, curve, colour in corners:
            if corner and f"{name.lower()}_k" not in edits:
                _draw_corner(figure, curve, corner, name, colour)
    for name in TEMPERATURES:
        if at_k := edits.get(name):
            text = f"{SHARED[name].label} {temperature_text(at_k, '.1f')}, edited"
            figure.add_vline(
                temperature(at_k), line={"color": GREY, "width": 1, "dash": "dash"}, annotation_text=text
            )
    return figure
