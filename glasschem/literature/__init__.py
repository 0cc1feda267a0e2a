"""Published results: reports, their merging, and the bundled ones."""
