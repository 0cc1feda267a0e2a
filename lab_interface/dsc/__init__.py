"""DSC exports: reading them, finding Tg, Tx, Tm and Tl, and drawing the tangents."""
