"""How a tool is declared (`table`), found (`catalog`) and run behind the guard (`dispatch`)."""
