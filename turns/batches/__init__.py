"""One turn for each row of a table that someone uploaded."""
