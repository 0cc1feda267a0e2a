"""A melt against its crystals: the liquidus, the driving forces, and what it would freeze into."""
