"""What the grader knows of each lesson."""
