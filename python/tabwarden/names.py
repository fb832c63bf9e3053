"""The names that users give to identities and secrets."""

import re

from tabwarden.errors import TabwardenError

SHARED = "shared"
"""The browser's own cookies and storage, which a tab without an identity has."""
SESSION = "session"
"""A temporary identity. Each session has its own."""
IDENTITY_NAME = re.compile(r"[a-z0-9][a-z0-9_.@+-]{0,63}")
_SECRET_NAME = re.compile(r"[A-Z0-9][A-Z0-9_]{0,63}")


def identity_name(given: str) -> str:
    """Validates an identity's name and lowercases it, since some file systems ignore case."""
    if not IDENTITY_NAME.fullmatch(name := given.strip().lower()):
        raise TabwardenError(
            f"{given[:80]!r} can't be an identity's name. Use up to 64 letters, digits and `_.@+-`, starting with a "
            "letter or a digit, such as `alice`."
        )
    return name


def secret_name(given: str) -> str:
    """Validates a secret's name, and returns it as it is spelled in an environment variable."""
    name = given.strip().upper().replace("-", "_")
    if not _SECRET_NAME.fullmatch(name):
        raise TabwardenError(f"{given[:80]!r} can't be a secret's name. Use up to 64 letters, digits and `_`.")
    return name
