"""Reading the operations of an OpenAPI 3 file."""
