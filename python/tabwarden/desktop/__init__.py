"""OS-level input, for browsers in which an extension can't send trusted events, and the system clipboard.

`plugin` is the entry point. `leases` gives one command at a time the pointer and keyboard. `screen` is the interface
that `quartz` and `x11` implement.
"""
