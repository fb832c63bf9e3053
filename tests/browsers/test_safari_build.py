import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tabwarden.browsers.build import build_for_sharing

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "node_modules/@mdn").exists()), reason="MDN's data comes with `npm install`"
)


def check(build):
    command = ["node", "scripts/check-safari.js", build]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_it_uses_only_what_safari_has_and_the_check_can_fail(tmp_path):
    build_for_sharing(tmp_path, "safari")
    clean = check(tmp_path)
    assert clean.returncode == 0, clean.stderr

    manifest = json.loads((tmp_path / "manifest.json").read_text())
    manifest["permissions"].append("downloads")
    (tmp_path / "manifest.json").write_text(json.dumps({**manifest, "side_panel": {}}))
    with (tmp_path / "background/features/navigation/tabs.js").open("a") as script:
        script.write("api.tabs.move(1); api.tabs.create({ discarded: true }); api.tabs.discard?.(1);")
    assert [line.rpartition(" ")[2] for line in check(tmp_path).stderr.splitlines()] == [
        "permissions.downloads",
        "side_panel",
        "tabs.move",
        "tabs.create({discarded})",
    ]
