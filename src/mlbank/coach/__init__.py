"""The coach. It runs in the grader and in the released notebook, so it needs only NumPy 1.26 and Python 3.10."""
