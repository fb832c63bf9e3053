"""The MCP tools. `table` declares a tool, `catalog` finds one, and `families` has a module for each group."""
