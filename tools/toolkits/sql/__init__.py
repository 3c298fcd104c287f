"""Reading and changing the rows of a named database."""
