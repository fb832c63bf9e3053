"""The one-time code that pairs a build that has no secret. Only one code is valid at a time."""

import hashlib
import secrets
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tabwarden.state.home import read_state, write_state

FORMAT = 1
LIFE_S = 600
ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
# The hub proves knowledge of the code to anyone who asks, so it must resist offline guessing: 80 bits.
GROUPS, GROUP_LENGTH = 4, 4


@dataclass(frozen=True)
class Offer:
    name: str
    """The pairing's name, or empty to name it after the browser that redeems the code."""
    expires: float
    secret: str = field(repr=False)


class Codes:
    def __init__(self, home: Path) -> None:
        self._path = home / "code.json"

    def issue(self, name: str, port: int) -> str:
        groups = ["".join(secrets.choice(ALPHABET) for _ in range(GROUP_LENGTH)) for _ in range(GROUPS)]
        offer = Offer(name, time.time() + LIFE_S, hashlib.sha256("".join(groups).encode()).hexdigest())
        write_state(self._path, FORMAT, asdict(offer))
        return "-".join([str(port), *groups])

    def current(self) -> Offer | None:
        state = read_state(self._path, FORMAT)
        if state is None or state["expires"] < time.time():
            return None
        return Offer(state["name"], state["expires"], state["secret"])

    def withdraw(self) -> None:
        self._path.unlink(missing_ok=True)
