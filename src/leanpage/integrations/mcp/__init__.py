"""An MCP server, with which an agent reads the files under one folder."""
