"""The files in the data directory (TABWARDEN_HOME, called `home` in the code)."""
