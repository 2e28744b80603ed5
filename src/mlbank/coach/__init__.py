"""What a right answer is, and how a wrong one differs. It needs only NumPy and the standard library."""
