"""Decides, in the trusted process, what the data from a run is worth."""
