"""Puts the stages together, for one hand-in or for a class."""
