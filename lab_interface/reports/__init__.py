"""Overviews, explanations and plots as pages that can be saved and mailed."""
