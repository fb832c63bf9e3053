"""The files of a trace. Each process writes files of its own, so several can share a folder."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from pydantic_core import from_json

from tabwarden.errors import TabwardenError
from tabwarden.traces.format import FORMAT, Record

log = logging.getLogger(__name__)

PATTERN = "????????-??????-????????.trace.jsonl"
MAX_FOLDER_BYTES = 256 * 1024 * 1024
FILES_IN_FULL_FOLDER = 32
MAX_FILES = 2000


class Writer:
    """Appends records to trace files. It keeps no file open, so the user can empty or remove the folder."""

    def __init__(self, folder: Path, max_bytes: int = MAX_FOLDER_BYTES) -> None:
        self.folder = folder
        self.lost = 0
        self._lost_lately = 0
        self._max_bytes = max_bytes
        self._max_file_bytes = max_bytes // FILES_IN_FULL_FOLDER
        self._path: Path | None = None
        self._size = 0

    def write(self, record: Record) -> None:
        record.lost = self._lost_lately or None
        # A write that failed may have left half a line.
        line = b"\n" * bool(record.lost) + record.model_dump_json(exclude_defaults=True).encode() + b"\n"
        try:
            self._append(line)
        except OSError as error:
            if not self._lost_lately:
                log.error("Cannot write a trace in %s: %s", self.folder, error.strerror)
            self.lose()
        else:
            self._lost_lately = 0

    def lose(self) -> None:
        self.lost += 1
        self._lost_lately += 1

    def _append(self, line: bytes) -> None:
        if not self._path or self._size + len(line) > self._max_file_bytes or not self._path.exists():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._make_room()
            name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.trace.jsonl"
            self._path, self._size = self.folder / name, 0
        with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
            file.write(line)
        self._size += len(line)

    def _make_room(self) -> None:
        total = self._max_file_bytes
        for number, (path, size) in enumerate(_newest_first(self.folder), 2):
            total += size
            if total > self._max_bytes or number > MAX_FILES:
                path.unlink(missing_ok=True)


@cache
def writer_for(folder: str) -> Writer:
    return Writer(Path(folder))


def _newest_first(folder: Path) -> list[tuple[Path, int]]:
    files = []
    for path in folder.glob(PATTERN):
        with suppress(FileNotFoundError):  # Another process has deleted the file.
            status = path.stat()
            files.append((status.st_mtime_ns, path, status.st_size))
    return [(path, size) for _, path, size in sorted(files, reverse=True)]


@dataclass
class Reader:
    folder: Path
    damaged: int = 0
    """The number of lines that were skipped, such as one that a full disk truncated."""

    def __iter__(self) -> Iterator[Record]:
        """Yields the records, newest first."""
        for path, _size in _newest_first(self.folder):
            try:
                lines = path.read_bytes().splitlines()
            except FileNotFoundError:
                continue
            except OSError as error:
                raise TabwardenError(f"Cannot read {path}: {error.strerror}.") from None
            for line in filter(None, reversed(lines)):
                try:
                    yield _parse(path, line)
                except (ValueError, TypeError, KeyError):
                    self.damaged += 1


def _parse(path: Path, line: bytes) -> Record:
    data = from_json(line)
    if data["v"] > FORMAT:
        raise TabwardenError(f"{path} has format {data['v']}, and this Tabwarden reads {FORMAT}. Upgrade Tabwarden.")
    return Record.model_validate(data)
