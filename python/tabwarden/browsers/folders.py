"""The folders of the extension builds that the user installs by hand.

Each is reached through `extensions/NAME` in the data directory. File dialogs hide the default data directory, so
there it is a symlink to a visible folder. A build never moves, since Chromium derives an unpacked extension's id
from its path.
"""

import itertools
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from tabwarden.state.home import VISIBLE_BUILDS_FOLDER
from tabwarden.state.pairings import Pairing


def extension_folder(home: Path, name: str) -> Path:
    return _entry(home, name).resolve()


def app_folder(home: Path, name: str) -> Path:
    return home / "apps" / name


def is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts) or path.is_relative_to(Path.home() / "Library")


def existing_build(home: Path, pairing: Pairing) -> Path | None:
    """The pairing's build, if any. A visible folder must contain its secret, since another data directory may reuse
    it.
    """
    folder = extension_folder(home, pairing.name)
    if not _entry(home, pairing.name).is_symlink():
        return folder if folder.exists() else None
    try:
        return folder if json.loads((folder / "pairing.json").read_bytes())["secret"] == pairing.secret else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def folder_for(home: Path, pairing: Pairing) -> Path:
    """The folder of the existing build, or a new one. With TABWARDEN_HOME set, a new one is inside that directory."""
    if folder := existing_build(home, pairing):
        return folder
    entry = _entry(home, pairing.name)
    entry.unlink(missing_ok=True)
    if os.environ.get("TABWARDEN_HOME"):
        return entry
    try:
        folder = _new_folder(Path.home() / VISIBLE_BUILDS_FOLDER, pairing.name)
        entry.parent.mkdir(mode=0o700, exist_ok=True)
        entry.symlink_to(folder)
    except OSError:
        return entry  # The build works in the data directory too, and `setup` explains how to open a hidden folder.
    return folder


def remove_builds(home: Path, pairing: Pairing) -> None:
    entry, build = _entry(home, pairing.name), existing_build(home, pairing)
    for folder in build, app_folder(home, pairing.name):
        if folder and folder.exists():
            shutil.rmtree(folder)
    if entry.is_symlink():
        with suppress(OSError):  # The folder stays if it has other builds.
            (Path.home() / VISIBLE_BUILDS_FOLDER).rmdir()
        entry.unlink()


def _entry(home: Path, name: str) -> Path:
    return home / "extensions" / name


def _new_folder(parent: Path, name: str) -> Path:
    parent.mkdir(mode=0o700, exist_ok=True)
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folder = next(parent / each for each in names if not os.path.lexists(parent / each))
    folder.mkdir(mode=0o700)
    return folder
