"""Runs student code in confined children of a warm server. Nothing here knows a reference."""
