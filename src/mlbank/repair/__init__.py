"""Lines a handed-in notebook up with its lesson, and mends it for the second reading."""
