"""What a session is allowed: the policy files, and their rules for sites, identities, secrets and folders."""
