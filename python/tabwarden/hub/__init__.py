"""The one process of a home, which knows the browsers, the tabs and who holds them."""
