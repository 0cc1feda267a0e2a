"""An alloy's eight descriptors among those of known alloys, drawn as in Zhou et al. (2021)."""

from typing import Any

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.composition import Composition
from lab_interface.plots.style import AMBER, GREY, INK, RULE, TEAL, Panel, new_figure
from surrogates.features.alloys import alloy_features
from surrogates.model import Surrogate

_NAMES = {
    "dc_rms": "Chemical<br>fluctuation",
    "dc_spread": "Fluctuation<br>spread",
    "dn_rms": "Coordination<br>deficiency",
    "dn_spread": "Deficiency<br>spread",
    "strain_rms": "Residual<br>strain",
    "s_corr": "Correlated<br>entropy",
    "cohesive_spread": "Cohesive<br>spread",
    "interaction_mean": "Mean<br>interaction",
}
_BULK, _RIBBON, _CRYSTAL = "Bulk glass", "Ribbon", "Crystalline"
_COLOURS = {_CRYSTAL: GREY, _RIBBON: AMBER, _BULK: TEAL}
_LINES_A_CLASS, _FAMILIES = 60, 4


def descriptor_panels(surrogate: Surrogate, composition: Composition) -> list[Panel]:
    """The radar chart and the parallel coordinates; or nothing, where no glass is known to compare with."""
    table = surrogate.known
    kind = np.select([table["bulk"] == 1, table["glass"] == 1], [_BULK, _RIBBON], _CRYSTAL)
    classed = table[["glass", "bulk"]].notna().any(axis=1).to_numpy()
    if not (kind != _CRYSTAL).any():
        return []
    blends = Blends.of([composition]).join(surrogate.known_blends[classed])
    values = alloy_features(blends.fractions, blends.components, ["zhou"])[list(_NAMES)]
    # Percentiles put the eight on one scale, which a few extreme alloys cannot squash.
    ranks = 100 * values.round(9).rank(pct=True)
    own: dict[str, Any] = {"text": [f"{value:.4g}" for value in values.iloc[0]], "name": "This alloy"}
    own |= {"line": {"color": INK, "width": 2.5}, "hovertemplate": "%{text}<extra></extra>"}
    family = np.array(blends.components)[blends.fractions[1:].argmax(1)]
    known = ranks[1:].assign(kind=kind[classed], family=family)
    return [
        _radar(ranks.iloc[0], own, known),
        _parallel(ranks.iloc[0], own, known, composition.components[0]),
    ]


def _radar(ranks: pd.Series, own: dict[str, Any], known: pd.DataFrame) -> Panel:
    figure, turn = new_figure(height=440), [*_NAMES, "dc_rms"]
    angles = [_NAMES[name] for name in turn]
    for kind, colour in _COLOURS.items():
        alloys = known.loc[known["kind"] == kind, list(_NAMES)]
        if len(alloys):
            line = {"color": colour, "width": 1.5}
            figure.add_scatterpolar(
                r=alloys.median()[turn], theta=angles, name=kind, mode="lines", line=line, hoverinfo="skip"
            )
        if len(alloys) and kind == _BULK:
            figure.add_scatterpolar(
                r=[*alloys.quantile(0.9)[turn], *alloys.quantile(0.1)[turn[::-1]]],
                theta=[*angles, *angles[::-1]],
                mode="none",
                fill="toself",
                fillcolor="rgba(15,110,124,0.15)",
                hoverinfo="skip",
                showlegend=False,
            )
    figure.add_scatterpolar(r=ranks[turn], theta=angles, **own | {"text": [*own["text"], own["text"][0]]})
    figure.update_layout(
        polar={
            "radialaxis": {"range": [0, 100], "tickvals": [25, 50, 75], "angle": 67.5, "showline": False},
            "angularaxis": {"direction": "clockwise"},
        },
        legend={"y": -0.18, "yanchor": "top"},
        margin={"l": 80, "r": 80, "t": 44, "b": 90},
    )
    figure.update_polars(radialaxis_gridcolor=RULE, angularaxis_gridcolor=RULE, radialaxis_tickangle=67.5)
    return Panel(
        "The eight descriptors",
        "Each as a percentile of the known alloys. The lines are each class's medians, and the band holds "
        "the middle 80% of bulk glasses.",
        figure,
    )


def _parallel(ranks: pd.Series, own: dict[str, Any], known: pd.DataFrame, main: str) -> Panel:
    common = (known["kind"] == _BULK).groupby(known["family"]).sum().sort_values(ascending=False).index
    families = sorted(common, key=lambda name: name != main)[:_FAMILIES]
    figure = new_figure(height=150 + 150 * len(families))
    figure.set_subplots(len(families), shared_xaxes=True, vertical_spacing=0.04)
    places, named = np.arange(len(_NAMES)), set()
    for row, family in enumerate(families, 1):
        for kind, colour in _COLOURS.items():
            alloys = known.loc[(known["family"] == family) & (known["kind"] == kind), list(_NAMES)]
            if alloys.empty:
                continue
            # One trace draws a whole class: the gap after each alloy lifts the pen.
            lines = alloys.sample(min(len(alloys), _LINES_A_CLASS), random_state=0).assign(gap=np.nan)
            figure.add_scatter(
                x=np.tile([*places, np.nan], len(lines)),
                y=lines.to_numpy(np.float32).ravel(),
                mode="lines",
                line={"color": colour, "width": 0.8},
                opacity=0.6,
                hoverinfo="skip",
                name=kind,
                legendgroup=kind,
                showlegend=kind not in named,
                row=row,
                col=1,
            )
            named.add(kind)
        figure.add_scatter(x=places, y=ranks, legendgroup="own", showlegend=row == 1, row=row, col=1, **own)
        figure.update_yaxes(title_text=f"{family}-based", range=[0, 102], dtick=50, row=row)
    figure.update_xaxes(tickvals=places, ticktext=list(_NAMES.values()))
    figure.update_layout(legend_itemsizing="constant")
    return Panel(
        "The descriptors by family and class",
        f"A line for each known alloy, up to {_LINES_A_CLASS} of a class, through its percentiles. "
        "A family is named for its main element. Click a class in the key to hide it.",
        figure,
        wide=True,
    )
