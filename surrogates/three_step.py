"""The name under which the manual has given this, kept for the programs that follow it."""

from papers.borosilicate.three_step import ThreeStep

__all__ = ["ThreeStep"]
