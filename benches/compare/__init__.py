"""Runs Tabwarden and its peers in the same Chromium, on the same loopback pages. Linux only."""
