"""The doctor's findings as a file for a bug report, with personal data redacted."""

import json
import platform
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tabwarden.core import __version__
from tabwarden.errors import TabwardenError
from tabwarden.hub.doctor import Finding
from tabwarden.state.pairings import Pairings

FORMAT = 1
USUAL_NAMES = {"safari", "chrome", "chromium", "firefox"}
PRIVATE = {
    r"[\w-]{35,}": "RECEIPT",
    r"https?://(?!(127\.0\.0\.1|localhost)[:/])[^\s\"']+": "URL",
    r"(?<![\w:/])/[^\s\"'`]+": "PATH",
}


def report_of(
    home: Path, wanted: str | None, checks: list[Finding], stories: list[dict[str, Any]], user_agent: str | None
) -> str:
    redact = _redactor(home, wanted)
    report = {
        "version": FORMAT,
        "tabwarden": __version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "browser": user_agent,
        "checks": [{"result": check.level, "found": redact(check.text)} for check in checks],
        "stories": [{**story, "found": redact(story["found"])} for story in stories],
    }
    return json.dumps(report, indent=2) + "\n"


def _redactor(home: Path, wanted: str | None) -> Callable[[str], str]:
    names = {wanted} if wanted else set()
    with suppress(TabwardenError):  # The checks have then reported this error, and name no browser.
        names |= {pairing.name for pairing in Pairings(home).all()}
    # These folders are redacted first and literally, since a path with a space escapes the general pattern.
    patterns = {rf"{re.escape(str(folder))}(?!\w)[^\s\"'`]*": "PATH" for folder in (home, Path.home())} | PRIVATE
    for number, name in enumerate(sorted(names - USUAL_NAMES, key=len, reverse=True), 1):
        patterns[rf"(?<!\w){re.escape(name)}(?!\w)"] = f"BROWSER{number}"

    def redact(text: str) -> str:
        for pattern, replacement in patterns.items():
            text = re.sub(pattern, replacement, text)
        return text

    return redact
