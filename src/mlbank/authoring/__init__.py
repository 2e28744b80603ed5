"""Making, releasing, translating and checking exercises."""
