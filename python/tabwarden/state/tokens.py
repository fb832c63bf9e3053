"""Named bearer tokens for HTTP. Only their digests are stored."""

import hashlib
import re
import secrets
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.state.home import read_state, stamp_of, write_state
from tabwarden.state.locks import locked

FORMAT = 1
MAX_TOKENS = 1000
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def token_name(given: str) -> str:
    """Case and surrounding spaces don't count, so that no spelling slips past a token's policy."""
    name = given.strip().lower()
    if not NAME.fullmatch(name):
        raise TabwardenError(f"{given[:80]!r} can't be a token's name. Use up to 64 letters, digits, `-` and `_`.")
    return name


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Tokens:
    def __init__(self, home: Path) -> None:
        self._path = home / "tokens.json"
        self._lock = home / "tokens.lock"
        self._stamp: object = None
        self._names_by_digest: dict[str, str] = {}

    def _read(self) -> dict[str, str]:
        return dict((read_state(self._path, FORMAT) or {"digests": {}})["digests"])

    def names(self) -> list[str]:
        return sorted(self._read())

    def add(self, name: str) -> str:
        """Returns the new token, which can't be shown again."""
        name, token = token_name(name), f"tw_{secrets.token_urlsafe(32)}"
        with locked(self._lock):
            digests = self._read()
            if name in digests:
                raise TabwardenError(f"There is a token {name!r} already. First: `tabwarden token revoke {name}`.")
            if len(digests) >= MAX_TOKENS:
                raise TabwardenError(f"The limit is {MAX_TOKENS} tokens. First: `tabwarden token revoke NAME`.")
            write_state(self._path, FORMAT, {"digests": {**digests, name: _digest(token)}})
        return token

    def revoke(self, name: str) -> None:
        with locked(self._lock):
            digests = self._read()
            if digests.pop(token_name(name), None) is None:
                raise TabwardenError(f"There is no token {name!r}. Tokens: {', '.join(digests) or 'none'}.")
            write_state(self._path, FORMAT, {"digests": digests})

    def name_of(self, token: str) -> str | None:
        """The name of a token, or None. A revocation applies at once, and lookup timing can reveal only digests."""
        if (stamp := stamp_of(self._path)) != self._stamp:
            self._names_by_digest = {digest: name for name, digest in self._read().items()}
            self._stamp = stamp
        return self._names_by_digest.get(_digest(token))
