"""The secret that each browser shares with the hub, in a file of its own that the hub reads at each handshake."""

import re
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.state.home import read_state, write_state

FORMAT = 1
NAME = re.compile(r"\w[\w .()'-]{0,63}")


@dataclass(frozen=True)
class Pairing:
    name: str
    platform: str
    launched: bool = False
    secret: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)


class Pairings:
    def __init__(self, home: Path) -> None:
        self._folder = home / "pairings"

    def _path(self, name: str) -> Path:
        if not NAME.fullmatch(name):
            raise TabwardenError(
                f"{name[:80]!r} can't be a browser's name. Use up to 64 letters, digits, spaces and dashes."
            )
        return self._folder / f"{name}.json"

    def get(self, name: str) -> Pairing | None:
        state = read_state(self._path(name), FORMAT)
        if state is None:
            return None
        del state["version"]
        return Pairing(**state)

    def all(self) -> list[Pairing]:
        return [pairing for path in sorted(self._folder.glob("*.json")) if (pairing := self.get(path.stem))]

    def save(self, pairing: Pairing) -> None:
        write_state(self._path(pairing.name), FORMAT, asdict(pairing))

    def remove(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)
