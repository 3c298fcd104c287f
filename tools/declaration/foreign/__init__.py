"""Tools that another system describes with a JSON schema, as MCP servers and OpenAPI files do."""
