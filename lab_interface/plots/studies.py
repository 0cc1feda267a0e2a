"""Plots of cross-validation and of replays."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import ndtr, ndtri
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from agent.studies.replay import Replayed
from glasschem.schema.items import Property
from glasschem.schema.schema import Schema
from glasschem.systems import shown_formula
from lab_interface.plots.style import GREY, TEAL, TEMPLATE, Panel, label, new_figure
from surrogates.validation import CHANCES

Captioned = tuple[go.Figure, list[str]]
_DASHED = {"color": GREY, "dash": "dash", "width": 1.5}
_HEIGHT = 440
_CAVEATS = {"bulk": "Alloys published as ribbons count as failures here, though many were never cast."}


def validation_panels(predictions: pd.DataFrame, schema: Schema) -> Iterator[Panel]:
    """Parity and calibration for each property; ROC and calibration for each yes-or-no outcome."""
    for target, rows in predictions.groupby("target", sort=False):
        if target not in CHANCES:
            name, honest = (
                schema[target].label,
                "Well-calibrated intervals follow the dashed line. Below it, they are too narrow.",
            )
            yield Panel(
                f"{name}: parity",
                "Each point was predicted without being seen.",
                _parity(rows, schema[target]),
            )
            yield Panel(f"{name}: intervals", honest, _coverage(rows))
        elif rows["measured"].nunique() > 1:
            honest = f"Honest probabilities follow the dashed line. {_CAVEATS.get(target, '')}".strip()
            yield Panel(f"{CHANCES[target]}: ROC curve", "Chance follows the dashed line.", _roc(rows))
            yield Panel(f"{CHANCES[target]}: calibration", honest, _reliability(rows))


def table_parity(predictions: pd.DataFrame, target: str) -> Captioned:
    measured = predictions["measured"]
    ends = (measured.min(), measured.max())
    figure = _against_diagonal(label(f"Given {target}"), label(f"Predicted {target}"), ends)
    look = {"mode": "markers", "marker": {"size": 5, "color": TEAL, "opacity": 0.55}, "showlegend": False}
    figure.add_scatter(x=measured, y=predictions["predicted"], text=predictions["group"].map(label), **look)
    return figure, ["Each point was predicted without its group being seen."]


def discovery_plot(replays: Sequence[Replayed], plural: str) -> Captioned:
    """How many of one family's best tenth each draw had found, against random choice."""
    figure = new_figure(f"{plural.capitalize()} made", "Of the best tenth, found", _HEIGHT)
    for index, each in enumerate(replays):
        line = {"shape": "hv", "color": TEAL, "width": 2}
        named = {"name": "glassloop, a line for each draw", "legendgroup": "ours", "showlegend": index == 0}
        found = np.arange(len(each.found_at) + 1)
        figure.add_scatter(x=[0, *each.found_at], y=found, mode="lines", line=line, opacity=0.55, **named)
    made, found = np.mean([(each.made_at_random, each.needed) for each in replays], axis=0)
    figure.add_scatter(x=[0, made], y=[0, found], mode="lines", line=_DASHED, name="Random choice, expected")
    return figure, [f"{replays[0].family}: replayed until half of the best tenth of the pool was found."]


def _against_diagonal(x_title: str, y_title: str, ends: Sequence[float] = (0, 1)) -> go.Figure:
    figure = new_figure(x_title, y_title, _HEIGHT).update_layout(width=_HEIGHT + 80)
    return figure.add_scatter(x=ends, y=ends, mode="lines", line=_DASHED, showlegend=False, hoverinfo="skip")


def _splits(rows: pd.DataFrame) -> Iterator[tuple[dict[str, object], pd.DataFrame]]:
    for colour, (split, part) in zip(
        TEMPLATE.layout.colorway, rows.groupby("split", sort=False), strict=False
    ):
        yield {"name": f"{split.capitalize()} folds", "marker_color": colour}, part


def _parity(rows: pd.DataFrame, item: Property) -> go.Figure:
    rows = rows.assign(**item.shown(rows[["measured", "predicted"]]))
    ends = (rows["measured"].min(), rows["measured"].max())
    figure = _against_diagonal(item.title("Measured "), item.title("Predicted "), ends)
    for look, part in _splits(rows):
        text = part["formula"].map(shown_formula).map(label)
        figure.add_scatter(
            x=part["measured"],
            y=part["predicted"],
            text=text,
            mode="markers",
            marker_size=5,
            opacity=0.55,
            **look,
        )
    scale: dict[str, object] = {"type": "log"} if 0 < 100 * ends[0] < ends[1] else {}
    if item.column == "dmax_mm":
        scale = {"type": "log", "tickvals": [0.2, 0.5, 1, 2, 5, 10, 20, 50]}
    return figure.update_xaxes(**scale).update_yaxes(**scale)


def _coverage(rows: pd.DataFrame) -> go.Figure:
    figure, widths = (
        _against_diagonal("Stated width of the interval", "Share of values within it"),
        np.arange(1, 20) / 20,
    )
    for look, part in _splits(rows):
        sd = np.log(part["high"] / part["low"]) / (2 * ndtri(0.95))
        needed = 2 * ndtr(np.abs(np.log(part["measured"] / part["predicted"])) / sd) - 1
        figure.add_scatter(
            x=widths, y=[(needed <= width).mean() for width in widths], mode="lines+markers", **look
        )
    return figure


def _roc(rows: pd.DataFrame) -> go.Figure:
    figure = _against_diagonal("Share of failures passed", "Share of successes passed")
    for look, part in _splits(rows):
        false, true, _ = roc_curve(part["measured"], part["predicted"])
        figure.add_scatter(x=false, y=true, mode="lines", **look)
    return figure


def _reliability(rows: pd.DataFrame) -> go.Figure:
    figure = _against_diagonal("Predicted chance", "Share that succeeded")
    for look, part in _splits(rows):
        share, chance = calibration_curve(
            part["measured"], part["predicted"], n_bins=10 if len(part) > 200 else 4
        )
        figure.add_scatter(x=chance, y=share, mode="lines+markers", **look)
    return figure
