"""How a typed function becomes a tool."""
