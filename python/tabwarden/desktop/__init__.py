"""Input through the operating system, for browsers that let no extension send a trusted kind, and the clipboard.

`leases` is the way in, and holds the bracket. `screen` is the seam, with `quartz` and `x11` behind it.
"""
