"""A scan with the fit and the peaks behind its verdict."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from lab_interface.plots.overlay import Layer, extremes, overlay
from lab_interface.plots.style import AMBER, GREY, INK, TEAL, label, new_figure
from lab_interface.xrd.analysis import XrdAnalysis
from lab_interface.xrd.scan import Scan

_MAX_DRAWN_POINTS = 12_000
_MAX_FIT_POINTS = 400


def plot_scan(analysis: XrdAnalysis) -> go.Figure:
    """The measured points, the background, the halo on top of it, and a marker over each peak."""
    scan = analysis.scan
    figure = new_figure(scan.axis_label, "Intensity", height=420)
    figure.update_layout(
        title={"text": label(f"{scan.name}: {analysis.structure}"), "x": 0.01, "y": 0.97, "font_size": 15},
        margin_t=72,
        showlegend=True,
    )
    drawn = extremes(scan.intensity, _MAX_DRAWN_POINTS)
    figure.add_scatter(
        x=scan.x[drawn],
        y=scan.intensity[drawn],
        name="Measured",
        mode="lines",
        line={"color": GREY, "width": 1},
    )
    pattern = analysis.pattern
    if len(pattern.fit_q):
        some = slice(None, None, -(-len(pattern.fit_q) // _MAX_FIT_POINTS))
        x = scan.x_at(pattern.fit_q[some])
        if pattern.halo:
            line = {"color": INK, "width": 1, "dash": "dash"}
            figure.add_scatter(x=x, y=pattern.background[some], name="Background", mode="lines", line=line)
        figure.add_scatter(
            x=x,
            y=pattern.diffuse[some],
            name="Halo" if pattern.halo else "Background",
            mode="lines",
            line={"color": TEAL, "width": 2},
            fill="tonexty" if pattern.halo else "none",
            fillcolor="rgba(15, 110, 124, 0.12)",
        )
    if pattern.peaks:
        q = scan.q
        tops = [
            scan.intensity[np.abs(q - peak.q) <= peak.width_q / 2].max(
                initial=np.interp(peak.q, q, scan.intensity)
            )
            for peak in pattern.peaks
        ]
        figure.add_scatter(
            x=scan.x_at(np.array([peak.q for peak in pattern.peaks])),
            y=np.array(tops) + 0.03 * np.ptp(scan.intensity),
            name="Peaks",
            mode="markers",
            marker={"color": AMBER, "symbol": "triangle-down", "size": 8},
            customdata=[peak.sigmas for peak in pattern.peaks],
            hovertemplate="%{x:.2f}: %{customdata:.0f} times the noise<extra></extra>",
        )
    return figure


def overlay_scans(named: Sequence[tuple[str, Scan]]) -> go.Figure:
    """Against 2θ if all share one radiation, and otherwise against Q."""
    alike = len({(scan.axis, round(scan.wavelength_angstrom or 0, 2)) for _, scan in named}) == 1
    layers = [Layer(name, scan.x if alike else scan.q, scan.intensity) for name, scan in named]
    return overlay(layers, named[0][1].axis_label if alike else "Q (1/Å)", "Intensity, scaled")
