"""The webhooks' screens."""
