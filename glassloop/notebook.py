"""How a campaign's results are given to a program, and shown in Jupyter."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

    from lab_interface.plots.style import Panel


class Analysis(dict[str, Any]):
    """Tables and Plotly figures, by name. Jupyter shows them all, and `captions` says what a figure shows."""

    def __init__(self, panels: Iterable["Panel"] = (), **tables: "pd.DataFrame") -> None:
        figures = {panel.title: panel for panel in panels}
        super().__init__(tables | {title: panel.figure for title, panel in figures.items()})
        self.captions = {title: panel.caption for title, panel in figures.items()}

    @property
    def figures(self) -> dict[str, "Figure"]:
        return {name: self[name] for name in self.captions}

    @property
    def tables(self) -> dict[str, "pd.DataFrame"]:
        return {name: table for name, table in self.items() if name not in self.captions}

    def __repr__(self) -> str:
        return f"<Analysis with the tables {list(self.tables)} and the figures {list(self.figures)}>"

    def _ipython_display_(self) -> None:
        from html import escape

        from IPython.display import HTML, display

        for name, part in self.items():
            display(HTML(f"<h4>{escape(name)}</h4><p>{escape(self.captions.get(name, ''))}</p>"), part)
        if not self:
            display(HTML("<p>There is nothing to show yet.</p>"))
