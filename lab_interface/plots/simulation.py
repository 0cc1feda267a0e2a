"""The widest rod against experiments, in the simulated lab."""

from collections.abc import Iterator

import pandas as pd

from lab_interface.plots.studies import Captioned
from lab_interface.plots.style import GREY, TEMPLATE, new_figure


def simulation_plots(tests: pd.DataFrame) -> Iterator[Captioned]:
    """For each shelf and truth, a line for each `method`: its mean over the draws."""
    for (shelf, shape), rows in tests.groupby(["shelf", "shape"], sort=False):
        figure, record_mm = (
            new_figure("Experiments", "Widest amorphous rod (mm)", 400),
            rows["record_mm"].iloc[0],
        )
        for colour, (method, runs) in zip(
            TEMPLATE.layout.colorway, rows.groupby("method", sort=False), strict=False
        ):
            widest = runs.groupby("made")["widest_mm"].mean()
            line = {"shape": "hv", "color": colour, "width": 2.5}
            figure.add_scatter(x=[0, *widest.index], y=[0, *widest], mode="lines", line=line, name=method)
        figure.add_hline(
            record_mm, line={"color": GREY, "dash": "dot"}, annotation_text="the published record"
        )
        figure.update_yaxes(range=[0, 1.12 * max(record_mm, rows["widest_mm"].max())])
        draws = rows["draw"].nunique()
        yield (
            figure,
            [f"{shelf}, simulated as {shape}: {f'the mean of {draws} draws' if draws > 1 else 'one draw'}."],
        )
