"""The hub's process, socket and upgrades. This package wires the others together, and is the only one that needs
POSIX.
"""
