"""Thin layers over Library: the HTTP API, its web page, and MCP."""
