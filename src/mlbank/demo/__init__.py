"""Simulated students, and a course to show them in."""
