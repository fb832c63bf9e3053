"""Finds a connected browser's process, in order to recognize its windows."""

import re
import sys
from contextlib import suppress

import psutil

from tabwarden.desktop.screen import NoInput

WEBKIT = "com.apple.WebKit"
SAFARIS = ("Safari", "Safari Technology Preview")


def browser_processes(platform: str, ports: tuple[int, int]) -> list[psutil.Process]:
    """`ports` are those of the browser's WebSocket: its own, and the hub's."""
    named = [(each, each.info["name"] or "") for each in psutil.process_iter(["name"])]
    # Safari's sockets belong to a system service that is not its child process.
    found = [_main_process(each) for each, name in named if not name.startswith(WEBKIT) and _has_socket(each, ports)]
    if not found and (platform, sys.platform) == ("safari", "darwin"):
        found = [each for each, name in named if name in SAFARIS]
    if not found:
        raise NoInput("The browser is not among this user's programs on this machine")
    return found


def is_headless(platform: str, ports: tuple[int, int]) -> bool:
    """Whether the browser is known to be headless. An extension can't tell, since a headless browser has windows
    too.
    """
    with suppress(NoInput, psutil.Error):
        for process in browser_processes(platform, ports):
            if re.search(r" --?headless(=|\s|$)", " ".join(process.cmdline())):
                return True
            if platform == "firefox" and process.environ().get("MOZ_HEADLESS"):
                return True
    return False


def _has_socket(process: psutil.Process, ports: tuple[int, int]) -> bool:
    with suppress(psutil.Error):  # It has ended, or is another user's.
        return any(s.raddr and (s.laddr.port, s.raddr.port) == ports for s in process.net_connections("tcp"))
    return False


def _main_process(process: psutil.Process) -> psutil.Process:
    """The browser's main process. The socket may belong to a helper that runs the same executable."""
    with suppress(psutil.Error):
        while (parent := process.parent()) and parent.exe() == process.exe():
            process = parent
    return process
