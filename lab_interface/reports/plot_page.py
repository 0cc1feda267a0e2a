"""Plots of instrument files as one page, with Plotly inside it so that it opens offline."""

from collections.abc import Iterable, Sequence

import plotly.graph_objects as go

from lab_interface.plots.style import label


def plot_page(title: str, plots: Iterable[tuple[go.Figure, Sequence[str]]]) -> str:
    """HTML for each figure, with its lines of plain text under it."""
    parts = [f'<!doctype html><meta charset="utf-8"><title>{label(title)}</title>']
    parts.append('<body style="font-family: system-ui; max-width: 70rem; margin: auto">')
    for n, (figure, lines) in enumerate(plots):
        html = figure.to_html(full_html=False, include_plotlyjs=n == 0, config={"displaylogo": False})
        parts += [html, f"<p>{label(*lines)}</p>"]
    return "\n".join(parts)
