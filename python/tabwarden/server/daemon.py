"""The hub's process: started by the first client, and gone a while after the last."""

import asyncio
import json
import logging
import os
import shutil
import signal
import sys
import tempfile
import time
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

import uvloop

from tabwarden.core import __version__
from tabwarden.errors import TabwardenError
from tabwarden.hub.hub import Hub
from tabwarden.options import env_number
from tabwarden.server import address
from tabwarden.server.services import SERVICES, Client
from tabwarden.state.home import write_state
from tabwarden.state.locks import locked
from tabwarden.state.ports import bridge_ports

log = logging.getLogger("tabwarden.daemon")

DEFAULT_IDLE_EXIT_S = 90
SWEEP_S = 1.0


class Daemon:
    def __init__(self, home: Path) -> None:
        self.hub = Hub(home)
        self._idle_exit_s = env_number("TABWARDEN_IDLE_EXIT", DEFAULT_IDLE_EXIT_S)
        self._clients: set[asyncio.StreamWriter] = set()
        self._last_busy = time.monotonic()
        self._stop = asyncio.Event()

    async def run(self) -> None:
        home = self.hub.home
        await self.hub.listener.start(bridge_ports(home))
        # A socket's path is limited to about 100 bytes, which a home's may be over.
        folder = Path(tempfile.mkdtemp(prefix="tabwarden-", dir="/tmp"))
        path = str(folder / "hub.sock")
        server = await asyncio.start_unix_server(self._serve, path, limit=address.MAX_LINE_BYTES, backlog=1024)
        for number in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, self._stop.set)
        write_state(home / address.ADDRESS_FILE, address.FORMAT, {"socket": path, "pid": os.getpid()}, durable=False)
        log.info("Hub %s listens for browsers on port %d", __version__, self.hub.listener.port)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Tells the starter that we listen.
        try:
            await self._sweep_until_idle()
        finally:
            server.close()
            shutil.rmtree(folder)
            (home / address.ADDRESS_FILE).unlink(missing_ok=True)
            for client in self._clients:
                client.close()
            await self.hub.browsers.stop_launched()
            self.hub.listener.close()

    async def _sweep_until_idle(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stop.wait(), SWEEP_S)
                return
            await self.hub.close_abandoned_tabs()
            if self._clients or any(map(self.hub.is_present, {tab.owner for tab in self.hub.tabs.all()})):
                self._last_busy = time.monotonic()
            elif time.monotonic() - self._last_busy >= self._idle_exit_s:
                return

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients.add(writer)
        client = Client(reader, writer)
        try:
            hello = json.loads(await reader.readuntil())
            if hello["protocol"] != address.PROTOCOL or hello["service"] not in SERVICES:
                raise TabwardenError(f"The running hub ({__version__}) is too old for this. End process {os.getpid()}.")
            await SERVICES[hello["service"]](self.hub, client, **hello["args"])
        except TabwardenError as error:
            client.refuse(str(error))
        except (ConnectionError, asyncio.IncompleteReadError):
            log.info("A client left abruptly")
        finally:
            self._clients.discard(writer)
            self._last_busy = time.monotonic()
            writer.close()


def main() -> None:
    if os.fork():
        os._exit(0)  # The hub is nobody's child: the client that started it may end first, or be ended.
    home = Path(sys.argv[1])
    handler = RotatingFileHandler(home / "hub.log", maxBytes=1 << 20, backupCount=1)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("tabwarden").setLevel(logging.INFO)
    try:
        # A hub that is shutting down holds this until its browsers and its port are free.
        with locked(home / "hub.lock"):
            uvloop.run(Daemon(home).run())
    except TabwardenError as error:
        print(error)
        sys.exit(1)


if __name__ == "__main__":
    main()
