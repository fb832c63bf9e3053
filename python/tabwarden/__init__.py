"""Guarded browsing for AI agents. `tabwarden.core` is the public Python API."""
