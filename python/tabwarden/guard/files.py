"""The client's files, as far as tools may touch them."""

import asyncio
import itertools
import os
import re
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

from tabwarden.errors import TabwardenError
from tabwarden.options import ClientOptions
from tabwarden.state.home import IN_SIGHT

MAX_FILE_BYTES = 32 * 1024 * 1024
MAX_NAME_BYTES = 200
# A working folder is often the user's home, or holds a project's secrets.
SENSITIVE = (
    *(".ssh", ".gnupg", ".aws", ".config/gcloud", "credentials", ".env"),
    *(".npmrc", ".netrc", "id_rsa", "id_ed25519", ".keychain"),
)


class TooLarge(TabwardenError):
    """No other path would help."""


class Files(Protocol):
    async def read(self, path: str) -> bytes: ...

    async def write(self, path: str, content: bytes) -> str:
        """Returns the absolute path that was written."""
        ...

    async def keep(self, download: Path | bytes, name: str, path: str, *, may_stay: bool = True) -> str:
        """Moves a download to a file, or under its name into a folder, and returns its absolute path.

        Without a `path`, it stays where the browser put it, if the client can have it there, or goes to a new folder.
        """
        ...


class LocalFiles:
    def __init__(self, options: ClientOptions, home: Path) -> None:
        self._cwd = Path(options.get("cwd", home))
        self._options = options
        self._home = home
        self._policy = options.get("policy")

    def _permitted(self, given: str) -> Path:
        try:
            written = self._cwd / Path(given).expanduser()
            path = written.resolve()
        except (ValueError, RuntimeError, OSError) as error:
            raise TabwardenError(f"{given[:200]!r} is not a usable path: {error}.") from error
        if any(mark in str(form).lower() for mark in SENSITIVE for form in (written, path)):
            raise TabwardenError(f"Blocked: sensitive path {given}. If it is harmless, copy it to another name.")
        # By identity, since a path can be spelled in any case on macOS.
        own = [folder for folder in (self._home, *self._home.glob("extensions/*")) if folder.exists()]
        is_own = any(folder.exists() and any(map(folder.samefile, own)) for folder in (path, *path.parents))
        if is_own or IN_SIGHT.lower() in map(str.lower, path.parts):  # Other homes' builds are there too.
            raise TabwardenError(f"Blocked: sensitive path {given}, which is in Tabwarden's own state.")
        if self._policy and path.exists() and Path(self._policy).exists() and path.samefile(self._policy):
            raise TabwardenError(f"Blocked: sensitive path {given}, which is this session's site policy.")
        allowed = self._options.get("allowed_folders", [])  # They change with the client's roots.
        if not any(path.is_relative_to(folder) for folder in allowed):
            traversal = "Path traversal not allowed. " if ".." in written.parts else ""
            raise TabwardenError(
                f"{traversal}File path must be under {' or '.join(allowed)}, and {given} is "
                f"{path}. Move the file, or start Tabwarden with `--allow-folder`."
            )
        return path

    def _writable(self, given: str) -> Path:
        """Programs run what hidden files say, as git does its hooks, and a page chooses what is written."""
        path = self._permitted(given)
        below = [path.relative_to(each) for each in self._options["allowed_folders"] if path.is_relative_to(each)]
        if path.suffix != ".pdf" and all(any(part.startswith(".") for part in each.parts) for each in below):
            raise TabwardenError(
                f"Blocked: {given} is hidden, or in a hidden folder. Choose another path, or name that folder in "
                "`--allow-folder`."
            )
        return path

    async def read(self, path: str) -> bytes:
        return await asyncio.to_thread(self._read, self._permitted(path))

    async def write(self, path: str, content: bytes) -> str:
        target = self._writable(path)
        await asyncio.to_thread(self._write, target, content)
        return str(target)

    async def keep(self, download: Path | bytes, name: str, path: str, *, may_stay: bool = True) -> str:
        return str(await asyncio.to_thread(self._keep, download, name, path, may_stay and not path))

    def _keep(self, download: Path | bytes, name: str, path: str, may_stay: bool) -> Path:
        if may_stay and isinstance(download, Path) and not download.resolve().is_relative_to(self._home.resolve()):
            return download
        try:
            target = self._writable(path) if path else Path(tempfile.mkdtemp(prefix="tabwarden-download-"))
            if target.is_dir() or path.endswith(("/", os.sep)):
                target = _reserve(target, name)
            target.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(download, bytes):
                self._write(target, download)
            elif target.exists() and not target.is_file():
                raise TabwardenError(f"{target} is not a regular file.")
            else:
                shutil.move(download, target)
        except OSError as error:
            raise TabwardenError(f"Cannot move the download to {path or 'a new folder'}: {error.strerror}.") from error
        return target

    def _read(self, path: Path) -> bytes:
        try:
            with _open_regular(path, "rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise TabwardenError(f"Cannot read {path}: {error.strerror}.") from error
        if len(content) > MAX_FILE_BYTES:
            raise TabwardenError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
        return content

    def _write(self, path: Path, content: bytes) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with _open_regular(path, "r+b") if os.path.lexists(path) else path.open("xb") as file:
                file.truncate()
                file.write(content)
        except OSError as error:
            raise TabwardenError(f"Cannot write {path}: {error.strerror}.") from error


def _open_regular(path: Path, mode: str) -> IO[bytes]:
    """Not a named pipe, which would wait for ever, nor a link that has taken the place of the file that was checked."""
    if stat.S_ISREG((seen := path.lstat()).st_mode):
        file = path.open(mode)
        if os.path.samestat(seen, os.fstat(file.fileno())):
            return file
        file.close()
    raise TabwardenError(f"{path} is not a regular file.")


def _reserve(folder: Path, name: str) -> Path:
    """A new file for a name that a site chose, which must not hide, leave the folder or replace another."""
    plain = re.sub(r"[/\\:\x00-\x1f]", "_", name).strip(". ") or "download"
    short = plain.encode(errors="replace")[-MAX_NAME_BYTES:].decode(errors="ignore").lstrip(".")
    stem, dot, extensions = short.partition(".")
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count():
        file = folder / (f"{stem} ({number}){dot}{extensions}" if number else short)
        with suppress(FileExistsError):
            file.touch(exist_ok=False)
            break
    return file
