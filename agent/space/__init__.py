"""Which compositions may be proposed, and how they are searched."""
