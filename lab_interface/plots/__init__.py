"""Plotly figures, for pages and reports."""
