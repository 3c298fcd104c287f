"""Places in which an agent can use files and a shell, and the connectors that provide them."""
