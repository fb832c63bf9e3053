"""Writes one browser's build of the extension."""

import json
import shutil
from pathlib import Path
from typing import Any

from tabwarden.core import __version__
from tabwarden.errors import TabwardenError
from tabwarden.state.pairings import FORMAT, Pairing

SOURCE = Path(__file__).parent.parent / "extension"


def manifest_for(platform: str) -> dict[str, Any]:
    """The shared manifest, with the platform's keys laid over it and its permissions added."""
    shared = json.loads((SOURCE / "manifest.json").read_bytes())
    own = json.loads((SOURCE / "platform" / platform / "manifest.json").read_bytes())
    permissions = shared["permissions"] + own.get("permissions", [])
    return {**shared, **own, "permissions": permissions, "version": __version__}


def build_extension(folder: Path, pairing: Pairing, ports: list[int]) -> None:
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _write_build(folder, pairing.platform)
    folder.chmod(0o700)  # It holds the secret.
    settings = {"version": FORMAT, "name": pairing.name, "secret": pairing.secret, "ports": ports}
    (folder / "pairing.json").write_text(json.dumps(settings))


def build_for_sharing(folder: Path, platform: str) -> None:
    """A build that is the same for everyone, and pairs by a code."""
    try:
        if folder.exists() and any(folder.iterdir()) and not (folder / "platform" / "current.js").exists():
            raise TabwardenError(f"{folder} holds other files. Name a new or an empty folder.")
        _write_build(folder, platform)
        (folder / "pairing.json").write_text("null")
    except OSError as error:
        raise TabwardenError(f"Cannot write to {folder}: {error.strerror or error}. Name another folder.") from error


def _write_build(folder: Path, platform: str) -> None:
    development_files = shutil.ignore_patterns("tsconfig*", "*.d.ts", "manifest.json")
    shutil.copytree(SOURCE, folder, ignore=development_files, copy_function=shutil.copyfile, dirs_exist_ok=True)
    # An injected file's last value is sent back, and Safari fails the injection if that can't be serialised.
    for script in [*SOURCE.glob("**/page/**/*.js"), *SOURCE.glob("vendor/*.js")]:
        (folder / script.relative_to(SOURCE)).write_bytes(script.read_bytes() + b"\n;undefined;\n")
    (folder / "manifest.json").write_text(json.dumps(manifest_for(platform), indent=2))
    (folder / "platform" / "current.js").write_text(f'export {{ platform }} from "./{platform}/index.js";\n')
