"""Identities: separate, stored logins within one browser. They plug into the guard as its `Identities`."""
