"""Similar requests in one table. Each row is still decided alone."""
