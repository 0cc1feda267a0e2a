"""Where a campaign stands. It reads the log and the settings, and needs no model."""
