"""Questions that several lessons ask."""
