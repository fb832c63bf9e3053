"""The keys under which receipts are minted."""

import secrets
from pathlib import Path

from tabwarden.core import Guard
from tabwarden.state.home import read_state, write_state

FORMAT = 1
KEY_BYTES = 32


def load_guard(home: Path) -> Guard:
    """Loads the receipt keys, creating one if needed. The first key signs, and all of them verify."""
    path = home / "keys.json"
    state = read_state(path, FORMAT)
    if state is None:
        state = {"keys": [secrets.token_hex(KEY_BYTES)]}
        write_state(path, FORMAT, state)
    current, *previous = map(bytes.fromhex, state["keys"])
    return Guard(current, previous=previous)


def replace_key(home: Path, *, keep_last: bool) -> None:
    path = home / "keys.json"
    kept = (read_state(path, FORMAT) or {"keys": []})["keys"][:1] if keep_last else []
    write_state(path, FORMAT, {"keys": [secrets.token_hex(KEY_BYTES), *kept]})
