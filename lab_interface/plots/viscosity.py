"""The viscosity curve of an oxide glass, with the nearest published points and the lab's own."""

import numpy as np

from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.display import degrees, temperature
from glasschem.viscosity import LEVEL
from lab_interface.plots.style import AMBER, GREY, INK, TEAL, Panel, label, new_figure
from surrogates.explain.neighbours import REACH, nearest_rows
from surrogates.model import Surrogate

_NEIGHBOURS, _TEMPERATURES = 8, 80


def viscosity_panels(surrogate: Surrogate, composition: Composition) -> list[Panel]:
    """None, if too little is known for a curve."""
    schema, blend = surrogate.system.schema, Blends.of([composition])
    if not (curve := surrogate.curve):
        return []
    points_k = surrogate.estimate(blend, list(curve))[list(curve)].iloc[0]
    asked_k = np.linspace(0.98 * points_k.min(), 1.12 * points_k.max(), _TEMPERATURES)
    median, low, high = surrogate.viscosity(blend, asked_k.tolist())[:, 0]
    figure = new_figure(f"Temperature ({degrees()})", "log₁₀ of the viscosity in Pa·s")
    asked = temperature(asked_k)
    band = {"fill": "toself", "fillcolor": TEAL, "opacity": 0.2, "mode": "none", "hoverinfo": "skip"}
    figure.add_scatter(x=np.r_[asked, asked[::-1]], y=np.r_[low, high[::-1]], **band)
    figure.add_scatter(x=asked, y=median, mode="lines", line_color=TEAL, hoverinfo="x+y")
    known = surrogate.known
    has_any = known.reindex(columns=list(curve)).notna().any(axis=1).to_numpy()
    distances, rows = (
        next(nearest_rows(blend, surrogate.known_blends[has_any], _NEIGHBOURS))
        if has_any.any()
        else (np.zeros(0), np.zeros(0, int))
    )
    for glass in known.iloc[np.flatnonzero(has_any)[rows[distances <= REACH]]].to_dict("records"):
        figure.add_scatter(
            x=[temperature(glass.get(name, np.nan)) for name in curve],
            y=list(curve.values()),
            mode="markers",
            marker_color=AMBER if glass["source"] == "this lab" else GREY,
            hovertext=label(f"{surrogate.system.shown(glass['formula'])} ({glass['source']})"),
            hoverinfo="text+x",
        )
    ours = surrogate.evidence.reindex(columns=["formula", "low", LEVEL]).dropna()
    ours = ours[ours["formula"] == surrogate.system.format(composition)]
    figure.add_scatter(
        x=temperature(ours["low"]), y=ours[LEVEL], mode="markers", marker_color=AMBER, hoverinfo="x+y"
    )
    figure.add_scatter(
        x=temperature(points_k),
        y=list(curve.values()),
        mode="markers+text",
        marker={"color": INK, "symbol": "diamond"},
        text=[f"  {schema[name].label} {schema[name].quantity(points_k[name])}" for name in curve],
        textposition="top right",
        hoverinfo="skip",
    )
    figure.update_layout(showlegend=False, yaxis_range=[-0.5, 15])
    caption = (
        "The band is the 90% interval for a new measurement. Grey points are of the nearest published "
        "glasses that have any, and amber ones are this lab's."
    )
    return [Panel("Viscosity", caption, figure)]
