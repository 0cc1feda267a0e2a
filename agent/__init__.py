"""The campaign: settings, search space, objectives, acquisition, rounds and replay."""
