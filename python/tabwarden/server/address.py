"""Finds the home's hub, and starts one if there is none. The relay imports this, so it stays light."""

import json
import socket
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from tabwarden.errors import TabwardenError
from tabwarden.state.home import read_state
from tabwarden.state.locks import locked

FORMAT = 1
PROTOCOL = 1
MAX_LINE_BYTES = 16 * 1024 * 1024
ADDRESS_FILE = "hub.json"


class HubConnection:
    """Lines of JSON, both ways. The first names the service wanted, and is answered with a result or an error."""

    def __init__(self, link: socket.socket, service: str, args: dict[str, Any]) -> None:
        self._socket = link
        self._reader: BinaryIO = link.makefile("rb")
        self.send(json.dumps({"protocol": PROTOCOL, "service": service, "args": args}).encode() + b"\n")
        first = self._reader.readline()
        if not first:
            raise ConnectionResetError("the hub is shutting down")
        answer = json.loads(first)
        if "error" in answer:
            raise TabwardenError(answer["error"])
        self.result: Any = answer["result"]

    def send(self, line: bytes) -> None:
        self._socket.sendall(line)

    def __iter__(self) -> Iterator[bytes]:
        """Whole lines, until the hub goes."""
        try:
            yield from (line for line in self._reader if line.endswith(b"\n"))
        except ConnectionError:
            return

    def close(self) -> None:
        self._reader.close()
        self._socket.close()


def connect_if_running(home: Path, service: str, **args: Any) -> HubConnection | None:
    address = read_state(home / ADDRESS_FILE, FORMAT)
    if address is None:
        return None
    link = socket.socket(socket.AF_UNIX)
    try:
        link.connect(address["socket"])
        return HubConnection(link, service, args)
    except (ConnectionError, FileNotFoundError):
        link.close()
        return None


def connect(home: Path, service: str, **args: Any) -> HubConnection:
    if connection := connect_if_running(home, service, **args):
        return connection
    # Of many clients that start at once, one starts the hub, and the others find it once they get the lock.
    with locked(home / "start.lock"):
        if connection := connect_if_running(home, service, **args):
            return connection
        _start_hub(home)
        if connection := connect_if_running(home, service, **args):
            return connection
    raise TabwardenError(f"The hub quit as it started. Its log is {home / 'hub.log'}.")


def _start_hub(home: Path) -> None:
    import subprocess

    with (home / "hub.log").open("ab") as log:
        starter = subprocess.run(
            [sys.executable, "-P", "-m", "tabwarden.server.daemon", str(home)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd="/",
            start_new_session=True,
            check=False,
        )
    # The hub closes its output once it listens, and writes to it only to say why it can't.
    if starter.stdout:
        raise TabwardenError(starter.stdout.decode().strip())
