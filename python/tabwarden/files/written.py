"""Records the files that tools have written, so that a later call can replace them and nothing else."""

import hashlib
import os
import time
from functools import cache
from pathlib import Path

from tabwarden.state.home import read_state, write_state

FORMAT = 1
KEEP_MISSING_S = 30 * 24 * 3600


class WrittenFiles:
    """Each record is a file of its own, named after a path and its content, so processes share them without a lock."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "written"

    def record_for(self, path: Path, content: Path) -> Path:
        """Where the record is kept that a tool wrote `content` to `path`. It need not exist."""
        with content.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(path) + b"\0"))
        return self._folder / f"{digest.hexdigest()}.json"

    def add(self, record: Path, path: Path) -> None:
        _prune_once(self._folder)
        write_state(record, FORMAT, {"path": str(path)})


@cache
def _prune_once(folder: Path) -> None:
    """Drops old records of missing files. Recent ones stay, since their drive may only be unmounted."""
    for record in folder.glob("*.json"):
        try:
            is_old = time.time() - record.stat().st_mtime > KEEP_MISSING_S
        except FileNotFoundError:
            continue  # Another process has just removed it.
        if is_old and not ((state := read_state(record, FORMAT, durable=False)) and os.path.lexists(state["path"])):
            record.unlink(missing_ok=True)
