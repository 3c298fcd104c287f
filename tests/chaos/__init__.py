"""Many turns on PostgreSQL while processes are killed and frozen: `make chaos`."""
