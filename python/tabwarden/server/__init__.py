"""MCP, and the transports that carry it to the hub."""
