"""Numbers and dates as people write them. Where a text has two readings, nothing here guesses."""
