"""The one Gaussian process, its Matérn kernel, and how bounds and misprints reach it."""
