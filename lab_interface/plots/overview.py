"""The overview's plots: progress, predictions against measurements, and trade-offs."""

from collections.abc import Mapping
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from agent.standing.checks import agreement
from agent.standing.status import Status
from glasschem.schema.items import Property
from glasschem.schema.schema import Schema
from glasschem.systems import shown_formula
from lab_interface.entries.entry_text import describe_conditions
from lab_interface.plots.labels import measured_text, prediction_text
from lab_interface.plots.style import AMBER, GREY, INK, RULE, TEAL, Panel, label, new_figure

# More error bars than this hide each other.
_LATEST_CHECKS = 200
# Of many aims, only this many pairs are plotted, those of the first aim first.
_PAIRS = 10
_DIAMETERS_MM = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]
# Values that span this factor are drawn on a log scale.
_DECADES = 100
_HEIGHT = 330
_BOUND = "A cast shows that Dmax is at least its diameter."


def overview_panels(status: Status, targets: Mapping[str, float], schema: Schema) -> list[Panel]:
    """Every plot that the campaign has results for. `targets` are the values that its aims should hit."""
    panels = [_progress(status, targets, schema)] if len(status.progress) else []
    if len(status.tests):
        panels.append(_passes(status))
    if len(status.pareto):
        panels += [
            _pareto(status, *pair, targets, schema) for pair in islice(combinations(status.aims, 2), _PAIRS)
        ]
    return panels + [
        _checks(schema[str(name)], rows) for name, rows in status.checks.groupby("property", sort=False)
    ]


def _shown_title(item: Property) -> str:
    return item.title("" if item.estimate else "Measured ")


def _progress(status: Status, targets: Mapping[str, float], schema: Schema) -> Panel:
    table = status.progress
    rounds = [str(number or "Own") for number in table["round"]]
    caption = "“Own” samples are those that were not proposed." if "Own" in rounds else ""
    if status.best is None or not status.aims:
        figure = new_figure("Round", "Samples", _HEIGHT)
        figure.add_bar(x=rounds, y=table["glasses"], name="Formed a glass", marker_color=TEAL)
        figure.add_bar(x=rounds, y=table["samples"] - table["glasses"], name="Did not", marker_color=RULE)
        figure.update_layout(
            barmode="stack", yaxis_tickformat=",d", yaxis_dtick=1 + table["samples"].max() // 8
        )
    else:
        aim = status.aims[0]
        best, best_so_far = (schema[aim].shown(table[name]) for name in ("best", "best_so_far"))
        figure = new_figure("Round", _shown_title(schema[aim]), _HEIGHT)
        line = {"shape": "hv", "color": TEAL, "width": 2.5}
        figure.add_scatter(x=rounds, y=best_so_far, name="Best so far", mode="lines", line=line)
        figure.add_scatter(
            x=rounds,
            y=best,
            name="Best of the round",
            mode="markers",
            marker={"color": AMBER, "size": 9},
            text=[f"{row.glasses} of {row.samples} formed a glass" for row in table.itertuples()],
            hoverinfo="y+text",
        )
        if aim in targets:
            figure.add_hline(
                schema[aim].shown(targets[aim]), line={"color": GREY, "dash": "dot"}, annotation_text="target"
            )
        if aim == "dmax_mm":
            figure.update_yaxes(rangemode="tozero")
            caption = f"{_BOUND} {caption}"
        else:  # a change within the scatter of a measurement should not fill the plot
            figure.update_yaxes(
                autorangeoptions_include=schema[aim].shown(table["best"].median() * np.array([0.98, 1.02]))
            )
    figure.update_xaxes(type="category", showgrid=False)
    return Panel("Progress by round", caption, figure)


def _passes(status: Status) -> Panel:
    totals = status.tests.groupby("round")[["p_pass", "passed"]].sum().cumsum()
    figure, rounds = new_figure("Round", "Tests passed so far", _HEIGHT), totals.index.astype(str)
    expected = {"name": "Expected", "line": {"color": GREY, "dash": "dot"}, "marker_symbol": "circle-open"}
    figure.add_scatter(x=rounds, y=totals["p_pass"].round(1), mode="lines+markers", **expected)
    figure.add_scatter(x=rounds, y=totals["passed"], mode="lines+markers", name="Got", line_color=TEAL)
    figure.update_traces(cliponaxis=False, marker_size=8)
    figure.update_xaxes(type="category", showgrid=False).update_yaxes(rangemode="tozero")
    return Panel("Passes: expected, then got", status.passes, figure)


def _pareto(status: Status, across: str, up: str, targets: Mapping[str, float], schema: Schema) -> Panel:
    figure = new_figure(_shown_title(schema[across]), _shown_title(schema[up]), _HEIGHT)
    for on_front, name, colour, size in ((False, "Beaten", GREY, 6), (True, "Pareto front", AMBER, 10)):
        rows = status.pareto[status.pareto["on_front"] == on_front]
        figure.add_scatter(
            x=schema[across].shown(rows[across]),
            y=schema[up].shown(rows[up]),
            name=name,
            mode="markers",
            marker={"color": colour, "size": size},
            text=[
                label(row["sample"], shown_formula(row["formula"]), describe_conditions(row, schema))
                for row in rows.to_dict("records")
            ],
            hoverinfo="x+y+text",
            showlegend=True,
        )
    for name, add_line in ((across, figure.add_vline), (up, figure.add_hline)):
        if name in targets:
            add_line(
                schema[name].shown(targets[name]),
                line={"color": GREY, "dash": "dot"},
                annotation_text="target",
            )
    caption = (
        "This lab's samples. Those on the front are the best trade-offs: no other is better in every aim."
    )
    caption += f" {_BOUND}" * ("dmax_mm" in (across, up))
    return Panel(f"Trade-off: {schema[across].label} and {schema[up].label}", caption, figure)


def _checks(item: Property, checks: pd.DataFrame) -> Panel:
    rows, diameters = checks.tail(_LATEST_CHECKS), item.column == "dmax_mm"
    texts = [_check_text(item, row) for row in rows.to_dict("records")]
    rows = rows.assign(**item.shown(rows[["predicted", "low", "high", "measured_low", "measured_high"]]))
    low, high = rows["measured_low"], rows["measured_high"]
    measured = low.fillna(high)
    figure = new_figure(item.title("Predicted "), item.title("Measured "), _HEIGHT)
    span = np.concatenate([rows["low"], rows["high"], measured, high])
    ends = [np.nanmin(span), np.nanmax(span)]
    figure.add_scatter(x=ends, y=ends, mode="lines", line={"color": GREY, "dash": "dot"}, hoverinfo="skip")
    bar = {"color": "#c3ccd4", "width": 0, "thickness": 1}
    marker: dict[str, Any] = {"size": 9, "color": TEAL, "line": {"color": INK, "width": 0.7}}
    marker["symbol"] = np.select([high.isna(), low.isna()], ["triangle-up", "triangle-down"], "circle")
    if not diameters and 0 < _DECADES * ends[0] < ends[1]:
        figure.update_layout(xaxis_type="log", yaxis_type="log")
    if diameters:
        marker |= {
            "color": rows["p_bulk"],
            "colorscale": ["white", TEAL],
            "cmin": 0,
            "cmax": 1,
            "colorbar": {"title": {"text": "p_bulk", "side": "right"}, "thickness": 10, "tickformat": ".0%"},
        }
        ticks = {"type": "log", "tickvals": _DIAMETERS_MM}
        figure.update_layout(xaxis=ticks, yaxis=ticks)
    figure.add_scatter(
        x=rows["predicted"],
        y=measured,
        mode="markers",
        marker=marker,
        error_x={
            "array": rows["high"] - rows["predicted"],
            "arrayminus": rows["predicted"] - rows["low"],
            **bar,
        },
        error_y={"array": (high - low).clip(lower=0).fillna(0), "arrayminus": np.zeros(len(rows)), **bar},
        text=texts,
        hoverinfo="text",
    )
    figure.update_layout(showlegend=False)
    caption = agreement(checks)
    if (low.isna() | high.isna()).any():
        caption += " ▲ at least this; ▼ less than this."
    caption += f" The latest {len(rows)} are drawn." * (len(rows) < len(checks))
    return Panel(
        f"{item.label[0].upper()}{item.label[1:]}: predicted, then measured", caption.strip(), figure
    )


def _check_text(item: Property, row: Mapping[str, Any]) -> str:
    predicted = dict(
        zip((item.column, *item.interval), (row["predicted"], row["low"], row["high"]), strict=True)
    )
    return label(
        f"{row['sample']}, {shown_formula(row['formula'])}",
        f"Predicted {prediction_text({**row, **predicted}, item)}"
        + f", for {shown_formula(row['proposed'])}" * (row["proposed"] != row["formula"]),
        f"Measured {measured_text(row['measured_low'], row['measured_high'], item)}",
    )
