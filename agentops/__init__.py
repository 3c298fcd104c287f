"""Wiring and entry points. Business rules live in the layers below."""
