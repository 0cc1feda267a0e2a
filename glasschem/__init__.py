"""Compositions, formula parsing, element data and the bundled literature."""
