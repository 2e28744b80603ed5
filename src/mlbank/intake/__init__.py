"""Hand-ins as they come, from a folder or an LMS, and which notebook in them answers which lesson."""
