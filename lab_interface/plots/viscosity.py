"""The viscosity curve of an oxide glass, with the nearest published points and the lab's own."""

import numpy as np
import pandas as pd

from glasschem.display import degrees, temperature
from glasschem.viscosity import LEVEL
from lab_interface.plots.style import AMBER, GREY, INK, TEAL, Panel, label, new_figure
from surrogates.explain.explanation import Explanation
from surrogates.explain.neighbours import closest

_NEIGHBOURS, _TEMPERATURES = 8, 80
# A line from a fixed point to its label.
_LEADER = {"color": GREY, "thickness": 0.5, "width": 0}


def viscosity_panels(explanation: Explanation) -> list[Panel]:
    """None, if too little is known for a curve."""
    surrogate, schema = explanation.surrogate, explanation.surrogate.system.schema
    if not (curve := surrogate.curve):
        return []
    points_k = pd.Series({name: explanation.prediction[name] for name in curve})
    asked_k = np.linspace(0.98 * points_k.min(), 1.12 * points_k.max(), _TEMPERATURES)
    median, low, high = surrogate.viscosity(explanation.blend, asked_k.tolist())[:, 0]
    figure = new_figure(f"Temperature ({degrees()})", "log₁₀ of the viscosity in Pa·s")
    asked = temperature(asked_k)
    band = {"fill": "toself", "fillcolor": TEAL, "opacity": 0.2, "mode": "none", "hoverinfo": "skip"}
    figure.add_scatter(x=np.r_[asked, asked[::-1]], y=np.r_[low, high[::-1]], **band)
    figure.add_scatter(x=asked, y=median, mode="lines", line_color=TEAL, hoverinfo="x+y")
    known = surrogate.known
    has_any = known.reindex(columns=list(curve)).notna().any(axis=1).to_numpy()
    rows = closest(np.where(has_any, explanation.distances, np.inf), _NEIGHBOURS)
    for glass in known.iloc[rows].to_dict("records"):
        figure.add_scatter(
            x=[temperature(glass.get(name, np.nan)) for name in curve],
            y=list(curve.values()),
            mode="markers",
            marker_color=AMBER if glass["source"] == "this lab" else GREY,
            hovertext=label(f"{surrogate.system.shown(glass['formula'])} ({glass['source']})"),
            hoverinfo="text+x",
        )
    ours = surrogate.evidence.reindex(columns=["formula", "low", LEVEL]).dropna()
    ours = ours[ours["formula"] == surrogate.system.format(explanation.composition)]
    figure.add_scatter(
        x=temperature(ours["low"]), y=ours[LEVEL], mode="markers", marker_color=AMBER, hoverinfo="x+y"
    )
    figure.add_scatter(
        x=temperature(points_k),
        y=list(curve.values()),
        mode="markers",
        marker={"color": INK, "symbol": "diamond"},
        error_x={"array": asked[-1] - temperature(points_k), "arrayminus": np.zeros(len(curve)), **_LEADER},
        hoverinfo="skip",
    )
    # The labels end at the right edge, so that a narrow screen cuts no number short.
    figure.add_scatter(
        x=np.full(len(curve), asked[-1]),
        y=list(curve.values()),
        mode="text",
        text=[f"{schema[name].label} {schema[name].quantity(points_k[name])}" for name in curve],
        textposition="top left",
        hoverinfo="skip",
    )
    figure.update_layout(showlegend=False, yaxis_range=[-0.5, 15])
    caption = (
        "The band is the 90% interval for a new measurement. Grey points are of the nearest published "
        "glasses that have any, and amber ones are this lab's."
    )
    return [Panel("Viscosity", caption, figure)]
