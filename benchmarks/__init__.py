"""Measurements of glassloop. Run a module with `python -m benchmarks.NAME`."""
