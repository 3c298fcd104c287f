"""The audit record, searched and told."""
