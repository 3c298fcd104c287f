"""A small shop to try things on."""
