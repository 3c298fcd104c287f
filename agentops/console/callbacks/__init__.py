"""The callbacks' screens."""
