"""Prefect flows and schedules: thin shells, with no science in them."""
