"""Where a request stands."""
