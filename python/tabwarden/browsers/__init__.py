"""Finding, launching and pairing browsers."""
