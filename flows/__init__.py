"""Prefect flows and schedules: thin shells around the agent."""
