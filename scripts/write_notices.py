"""Writes THIRD-PARTY-NOTICES.txt: the licences of the crates that are compiled into a wheel."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
INTRODUCTION = """\
Tabwarden's wheels contain the Rust crates below. Where a crate offers a choice of licences, we take MIT.
ada-url holds the C++ library Ada (https://github.com/ada-url/ada), by Yagiz Nizipli, Daniel Lemire and others,
under the same terms. The libraries in the browser extension are listed in extension/vendor/LICENSES.txt.
"""


def cargo(command: str) -> str:
    return subprocess.check_output(["cargo", *command.split(), "--locked", "--quiet"], cwd=ROOT, text=True)


def licence_of(folder: Path) -> str:
    [first, *_] = [*folder.glob("LICENSE-MIT*"), *sorted(folder.glob("LICENSE*"))]
    return first.read_text().strip()


def notices() -> str:
    linked = cargo("tree --package tabwarden-binding --edges normal,no-proc-macro --target all --prefix none")
    crates_by_licence = defaultdict(list)
    for crate in json.loads(cargo("metadata --format-version 1"))["packages"]:
        if crate["source"] and f"\n{crate['name']} v{crate['version']}" in linked:
            crates_by_licence[licence_of(Path(crate["manifest_path"]).parent)].append(crate["name"])
    sections = [f"{', '.join(names)}\n\n{licence}\n" for licence, names in crates_by_licence.items()]
    return f"\n{'-' * 80}\n\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    (ROOT / "THIRD-PARTY-NOTICES.txt").write_text(notices())
