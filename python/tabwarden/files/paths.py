"""Decides which paths a tool may use. Reading and writing have the same rule."""

import os
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.options import ClientOptions
from tabwarden.state.home import HOME_MARKER, VISIBLE_BUILDS_FOLDER

STATE_SIGNATURES = (
    (HOME_MARKER,),
    # Data directories that were last opened before there was a marker.
    ("bridge.json", "keys.json"),
    ("bridge.json", "pairings"),
    ("hub.lock", "keys.json"),
    # A build of the extension, which holds a pairing secret.
    ("pairing.json", "manifest.json"),
)
"""A folder that has all the names of one row holds Tabwarden's state."""
APP_DATA_FOLDERS = ("Library", "snap")
"""In the user's home, these hold programs' settings and cookies, although their names have no dot."""


def permitted_path(given: str, options: ClientOptions, home: Path) -> Path:
    """Returns the absolute path, with links resolved. Raises if no tool may use it."""
    try:
        spelled = Path(options.get("cwd", home)) / Path(given).expanduser()
        path = spelled.resolve()
        hidden_steps = [step.resolve() for step in (spelled, *spelled.parents) if _is_hidden(step)]
    except (ValueError, RuntimeError, OSError) as error:
        raise TabwardenError(f"{given[:200]!r} is not a usable path: {error}.") from error
    if state := next(filter(_holds_state, (path, *path.parents)), None):
        raise TabwardenError(f"Blocked: sensitive path {given}. {state} holds Tabwarden's own state.")
    if (policy := options.get("policy")) and _is_same(path, Path(policy)):
        raise TabwardenError(f"Blocked: sensitive path {given}, which is this session's site policy.")
    allowed = [*map(Path, options.get("allowed_folders", []))]  # These follow the client's MCP roots.
    if not (folders := [folder for folder in allowed if path.is_relative_to(folder)]):
        traversal = "Path traversal not allowed. " if ".." in spelled.parts else ""
        raise TabwardenError(
            f"{traversal}File path must be under {' or '.join(map(str, allowed))}, and {given} is "
            f"{path}. Move the file, or start Tabwarden with `--allow-folder`."
        )
    # Hidden files hold credentials, and programs run what they say. A hidden link counts, wherever it leads.
    nearest = max(folders, key=lambda folder: len(folder.parts))
    steps_below = (path, *path.parents)[: len(path.parts) - len(nearest.parts)]
    if any(map(_is_hidden, steps_below)) or not all(map(nearest.is_relative_to, hidden_steps)):
        raise TabwardenError(
            f"Blocked: sensitive path {given}, which is hidden or in a hidden folder. Use another path, or have the "
            "user name that folder in `--allow-folder`."
        )
    return path


def _is_hidden(step: Path) -> bool:
    if step.name.startswith("."):
        return step.name != ".."
    return any(step.name.lower() == name.lower() and _is_same(step, Path.home() / name) for name in APP_DATA_FOLDERS)


def _holds_state(folder: Path) -> bool:
    has_signature = any(all(os.path.lexists(folder / name) for name in names) for names in STATE_SIGNATURES)
    return has_signature or folder.name.lower() == VISIBLE_BUILDS_FOLDER.lower()


def _is_same(path: Path, other: Path) -> bool:
    """Compares by identity, since macOS takes a path in any case. A missing file is compared by name."""
    try:
        return path.samefile(other)
    except OSError:
        return str(path).lower() == os.path.realpath(other).lower()
