"""The name under which the manual has given this, kept for the programs that follow it."""

from papers.borosilicate.structural_units import structural_units

__all__ = ["structural_units"]
