"""Scripts that rebuild the bundled data."""
