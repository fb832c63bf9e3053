"""Writes one browser's build of the extension."""

import json
import shutil
from pathlib import Path
from typing import Any

from tabwarden.core import __version__
from tabwarden.state.pairings import FORMAT, Pairing

SOURCE = Path(__file__).parent.parent / "extension"


def manifest_for(platform: str) -> dict[str, Any]:
    """The shared manifest, with the platform's keys laid over it and its permissions added."""
    shared = json.loads((SOURCE / "manifest.json").read_bytes())
    own = json.loads((SOURCE / "platform" / f"{platform}.manifest.json").read_bytes())
    permissions = shared["permissions"] + own.get("permissions", [])
    return {**shared, **own, "permissions": permissions, "version": __version__}


def build_extension(folder: Path, pairing: Pairing, ports: list[int]) -> None:
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    development_files = shutil.ignore_patterns("tsconfig*", "*.d.ts", "*manifest.json")
    shutil.copytree(SOURCE, folder, ignore=development_files, copy_function=shutil.copyfile, dirs_exist_ok=True)
    folder.chmod(0o700)  # It holds the secret.
    (folder / "manifest.json").write_text(json.dumps(manifest_for(pairing.platform), indent=2))
    (folder / "platform" / "current.js").write_text(f'export {{ platform }} from "./{pairing.platform}.js";\n')
    settings = {"version": FORMAT, "name": pairing.name, "secret": pairing.secret, "ports": ports}
    (folder / "pairing.json").write_text(json.dumps(settings))
