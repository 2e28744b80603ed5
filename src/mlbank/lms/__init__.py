"""Learning management systems: their downloads, their sheets, and Gradescope."""
