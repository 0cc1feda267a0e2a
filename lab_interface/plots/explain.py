"""The plots of an explanation: what each component does to the prediction."""

from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from glasschem.schema.items import Property, percent
from lab_interface.plots.descriptors import descriptor_panels
from lab_interface.plots.labels import prediction_text
from lab_interface.plots.maps import add_star, corners_around, map_panels
from lab_interface.plots.style import AMBER, GREY, INK, TEAL, Panel, label, new_figure
from lab_interface.plots.units import NO_UNITS, unit_panels
from lab_interface.plots.viscosity import viscosity_panels
from surrogates.explain.explanation import Explanation

# These fill the empty corners of the maps of a glass that has fewer than three oxides.
_SPARE_OXIDES = ("SiO2", "B2O3", "Na2O")


def explanation_panels(explanation: Explanation) -> list[Panel]:
    compared = not explanation.shap[0].empty
    panels = [_shap_panel(explanation, name) for name in explanation.outputs if compared]
    curves = [_dependence_panel(explanation, *curve) for curve in explanation.dependence.items()]
    surrogate, composition = explanation.surrogate, explanation.composition
    if surrogate.system.name == "alloy":
        return [*panels, *curves, *descriptor_panels(surrogate, composition)]
    if compared:
        panels.append(_summary_panel(explanation))
    return [*viscosity_panels(explanation), *panels, *curves, *_oxide_maps(explanation)]


def effect_text(effect: float, name: str, item: Property) -> str:
    """A SHAP value on an output that explains `item`: as a factor on Dmax or as a change in anything else."""
    if name == "dmax_mm":
        return f"×{effect:.2f}"
    if name == "p_bulk":
        return f"{round(100 * effect):+d} points"
    return f"{effect:+{item.digits}} {item.shown_unit}".strip()


def start_text(explanation: Explanation) -> str:
    """What the SHAP values start from."""
    start, notation = explanation.shap[1], explanation.item
    chance = f", p_bulk {percent(start['p_bulk'])}" if "p_bulk" in start else ""
    value = f"{notation.label} {notation.quantity(start[explanation.name])}"
    return f"the mean of its peers, a sample of known {explanation.peers[0]} ({value}{chance})"


def _oxide_maps(explanation: Explanation) -> list[Panel]:
    surrogate, corners = explanation.surrogate, corners_around(explanation.composition, _SPARE_OXIDES)
    of_tg, *maps = map_panels(surrogate, corners, explanation.name)
    units = unit_panels(surrogate, corners)
    if not units:
        of_tg = replace(of_tg, caption=f"{of_tg.caption} {NO_UNITS}")
    maps = [of_tg, *maps, *units]
    add_star(maps, corners, explanation.composition, surrogate.system)
    return maps


def _shap_panel(explanation: Explanation, name: str) -> Panel:
    table = explanation.shap[0]
    effects, origin = table[name] * (100 if name == "p_bulk" else 1), int(name == "dmax_mm")
    titles = {"dmax_mm": "Factor on Dmax", "p_bulk": "Change in p_bulk (points)"}
    figure = new_figure(
        titles.get(name) or explanation.item.title("change in "), height=130 + 42 * len(table)
    )
    figure.add_bar(
        x=effects - origin,
        base=origin,
        y=[
            f"<b>{row.component} {row.amount:.3g}</b> (peers: {row.peers_least:.0f}–{row.peers_most:.0f})"
            for row in table.itertuples()
        ],
        orientation="h",
        marker_color=np.where(effects > origin, TEAL, AMBER),
        text=[effect_text(effect, name, explanation.item) for effect in table[name]],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    low, high = min(effects.min(), origin), max(effects.max(), origin)
    room = 0.35 * (high - low) or 1
    figure.add_vline(origin, line={"color": INK, "width": 1})
    figure.update_layout(
        xaxis_range=[low - room, high + room], yaxis={"autorange": "reversed", "showgrid": False}
    )
    return Panel(
        f"What each {explanation.surrogate.system.component_noun} does to "
        + (explanation.item.label if name == explanation.name else name),
        f"SHAP values. Together they lead from {start_text(explanation)} "
        f"to {prediction_text(explanation.prediction, explanation.item)}.",
        figure,
    )


def _summary_panel(explanation: Explanation) -> Panel:
    name, unit, table = explanation.name, explanation.surrogate.system.shown_unit, explanation.shap_summary
    amounts = table.groupby("component")["amount"]
    table = table.assign(level=amounts.rank(pct=True))[amounts.transform("max") > 0]
    order = table[name].abs().groupby(table["component"]).mean().sort_values().index
    figure = new_figure(explanation.item.title("change in "), height=130 + 42 * len(order))
    ends = {"tickvals": [0, 1], "ticktext": ["Least", "Most"], "thickness": 12, "title_text": "Amount"}
    figure.add_scatter(
        x=table[name],
        y=order.get_indexer(table["component"]) + np.random.default_rng(0).uniform(-0.25, 0.25, len(table)),
        mode="markers",
        marker={"color": table["level"], "colorscale": "Viridis", "cmin": 0, "cmax": 1, "colorbar": ends},
        text=[
            label(
                explanation.surrogate.system.shown(row["formula"]),
                f"{row['component']} {row['amount']:.3g} {unit}: "
                + effect_text(row[name], name, explanation.item),
            )
            for row in table.to_dict("records")
        ],
        hoverinfo="text",
    )
    figure.add_vline(0, line={"color": INK, "width": 1})
    figure.update_yaxes(tickvals=list(range(len(order))), ticktext=list(order))
    return Panel(
        "SHAP summary",
        f"The SHAP values of {table['formula'].nunique()} known {explanation.peers[0]}, with a dot for each "
        "glass in each row. The oxide that counts most is at the top.",
        figure,
    )


def _dependence_panel(explanation: Explanation, component: str, curve: pd.DataFrame) -> Panel:
    name, system = explanation.name, explanation.surrogate.system
    figure = new_figure(f"{component} ({system.shown_unit})", explanation.item.title())
    low, high = (explanation.item.shown(curve[column]) for column in explanation.item.interval)
    figure.add_scatter(
        x=[*curve["amount"], *curve["amount"][::-1]],
        y=[*low, *high[::-1]],
        mode="none",
        fill="toself",
        fillcolor="rgba(15,110,124,0.13)",
        hoverinfo="skip",
        showlegend=False,
    )
    _add_curves(figure, explanation, curve, name, "y")
    if "p_bulk" in explanation.outputs:
        _add_curves(figure, explanation, curve, "p_bulk", "y2")
        figure.update_layout(
            xaxis_anchor="y2",
            yaxis={"domain": [0.36, 1], "rangemode": "tozero"},
            yaxis2={"domain": [0, 0.27], "range": [0, 1.05], "tickformat": ".0%", "title_text": "p_bulk"},
        )
    own = system.shown_amounts(explanation.composition)[component]
    figure.add_shape(x0=own, x1=own, y0=0, y1=1, yref="paper", type="line", line={"color": AMBER, "width": 1})
    peers = " The dashed line is the partial dependence: the mean over the peers."
    return Panel(
        f"More or less {component}",
        f"The rest stays in proportion. The band is the 90% interval.{peers * (f'peers_{name}' in curve)}",
        figure,
    )


def _add_curves(
    figure: go.Figure, explanation: Explanation, curve: pd.DataFrame, name: str, axis: str
) -> None:
    shared = {"x": curve["amount"], "yaxis": axis, "mode": "lines", "showlegend": axis == "y"}
    drawn = curve.filter([name, f"peers_{name}"])
    drawn = explanation.item.shown(drawn) if name == explanation.name else drawn
    if f"peers_{name}" in curve:
        dashed = {"color": GREY, "dash": "dash"}
        figure.add_scatter(y=drawn[f"peers_{name}"], name="Peers", line=dashed, hoverinfo="skip", **shared)
    system = explanation.surrogate.system
    hover = [
        label(f"{row['amount']:.3g} {system.shown_unit}", prediction_text(row, explanation.item))
        for row in curve.to_dict("records")
    ]
    figure.add_scatter(
        y=drawn[name], name=f"This {system.noun}", line_color=TEAL, text=hover, hoverinfo="text", **shared
    )
