"""The sessions, tabs and browsers that exist. The rules for using them are in `guard`."""
