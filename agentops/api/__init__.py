"""The HTTP API. A view parses, calls one action and presents. `resources` holds the routes."""
