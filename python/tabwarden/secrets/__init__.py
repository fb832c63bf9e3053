"""Secrets: where their values are kept, and masking them in what pages show."""
