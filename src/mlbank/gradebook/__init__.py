"""The stored marks, and the records that are read from them."""
