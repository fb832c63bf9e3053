"""The least that an extension can do: a websocket, a Port, and an event into the page's world. No MCP, no guard."""

import asyncio
import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from websockets.asyncio.server import ServerConnection, serve

from benches.compare.lab import Lab
from benches.compare.timing import Stopwatch


@contextmanager
def floor(lab: Lab) -> Iterator[Stopwatch]:
    sockets: asyncio.Queue[ServerConnection] = asyncio.Queue()

    async def keep(socket: ServerConnection) -> None:
        sockets.put_nowait(socket)
        await socket.wait_closed()

    async def connect() -> ServerConnection:
        server = await serve(keep, "127.0.0.1", 0, compression=None, ping_interval=None)
        extension = shutil.copytree(Path(__file__).parent / "extension", lab.home / "floor")
        settings = {"port": next(iter(server.sockets)).getsockname()[1], "url": f"{lab.a.origin}/small"}
        (extension / "settings.json").write_text(json.dumps(settings))
        lab.start_browser(f"--load-extension={extension}")
        return await asyncio.wait_for(sockets.get(), 60)

    async def call(socket: ServerConnection) -> float:
        start = time.perf_counter()
        await socket.send("1+1")
        assert await socket.recv() == "2"
        return time.perf_counter() - start

    with asyncio.Runner() as runner:
        socket = runner.run(connect())
        yield lambda: runner.get_loop().run_until_complete(call(socket))
