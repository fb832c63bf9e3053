"""Runs the README's Python example in the browser that is named, and checks what it prints."""

import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tabwarden.demo.site import Site
from tabwarden.state.home import find_home
from tabwarden.state.locks import locked

README = Path(__file__).parent.parent / "README.md"

if __name__ == "__main__":
    (example,) = re.findall(r"```python\n(.*?)```", README.read_text(encoding="utf-8"), re.DOTALL)
    promised = example.rpartition("  # ")[2]
    example = example.replace('launch="chromium"', f"launch={sys.argv[1]!r}")
    with closing(Site()) as site:
        command = [sys.executable, "-c", example, site.page("<input id=name>")]
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    with locked(find_home() / "hub.lock"):  # The lock is free once the hub and its browser have exited.
        if printed != promised:
            sys.exit(f"The README's example printed {printed!r}, and promises {promised!r}.")
    print(f"The README's example printed {printed}", end="")
