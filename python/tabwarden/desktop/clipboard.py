"""The system's clipboard, through the programs that each desktop has for it."""

import asyncio
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from tabwarden.errors import TabwardenError

ANSWER_S = 5
READ_BACKS = 10


class Programs(NamedTuple):
    needs: str
    """The environment variable that must be set for these programs to work."""
    copy: str
    paste: str


DESKTOPS = (
    Programs("PATH", "pbcopy", "pbpaste"),
    Programs("WAYLAND_DISPLAY", "wl-copy", "wl-paste --no-newline --type text"),
    Programs("DISPLAY", "xclip -selection clipboard", "xclip -selection clipboard -out"),
    Programs("DISPLAY", "xsel --clipboard --input", "xsel --clipboard --output"),
)


class SystemClipboard:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = {**env, "LC_ALL": "en_US.UTF-8"}
        for programs in DESKTOPS:
            if self._env.get(programs.needs) and shutil.which(programs.copy.split()[0], path=self._env.get("PATH")):
                self._programs = programs
                return
        raise TabwardenError(
            "There is no clipboard here. On Linux it takes DISPLAY or WAYLAND_DISPLAY, and xclip, xsel or "
            "wl-clipboard. To put text into a page, use safari_fill."
        )

    async def read(self) -> str:
        return (await self._run(self._programs.paste, None)).decode(errors="replace")

    async def write(self, text: str) -> None:
        await self._run(self._programs.copy, text.encode())
        # On Linux the program takes ownership of the clipboard just after it returns, without any signal.
        for _ in range(READ_BACKS):
            with suppress(TabwardenError):
                if await self.read() == text:
                    return
            await asyncio.sleep(0.02)
        raise TabwardenError("The clipboard does not hold the text. Another program may have replaced it: try again.")

    async def _run(self, command: str, given: bytes | None) -> bytes:
        # A copy program keeps running to serve the text, and would hold a pipe open.
        output = subprocess.PIPE if given is None else subprocess.DEVNULL

        def run() -> "subprocess.CompletedProcess[bytes]":
            words, env = command.split(), self._env
            return subprocess.run(words, input=given or b"", stdout=output, stderr=output, env=env, timeout=ANSWER_S)

        try:
            done = await asyncio.to_thread(run)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise TabwardenError(f"The clipboard did not answer: {error}") from None
        if done.returncode:
            cause = (done.stderr or b"").decode(errors="replace").strip()[:200] or f"status {done.returncode}"
            raise TabwardenError(f"The clipboard holds no text, or is out of reach (`{command}`: {cause}).")
        return done.stdout or b""
