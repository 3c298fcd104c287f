"""The MCP server at /mcp, through which other frameworks' agents call our tools."""
