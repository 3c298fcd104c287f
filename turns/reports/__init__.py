"""What the rows say about turns, one by one and together. Nothing here changes a turn."""
