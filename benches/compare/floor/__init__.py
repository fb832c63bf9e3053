"""The least that an extension can do: a websocket, a Port, and an event into the page's world. No MCP, no guard."""

import asyncio
import json
import shutil
import statistics
import time
from pathlib import Path

from websockets.asyncio.server import ServerConnection, serve

from benches.compare.lab import Lab
from benches.compare.suites import Figures, settle

CALLS = 300


def floor() -> Figures:
    with Lab() as lab:
        return asyncio.run(_measure(lab))


async def _measure(lab: Lab) -> Figures:
    times: asyncio.Future[list[float]] = asyncio.Future()

    async def call(socket: ServerConnection) -> float:
        start = time.perf_counter()
        await socket.send("1+1")
        assert await socket.recv() == "2"
        return time.perf_counter() - start

    async def drive(socket: ServerConnection) -> None:
        await asyncio.to_thread(settle)
        times.set_result([await call(socket) for _ in range(CALLS)])

    async with serve(drive, "127.0.0.1", 0, compression=None) as server:
        extension = shutil.copytree(Path(__file__).parent / "extension", lab.home / "floor")
        settings = {"port": next(iter(server.sockets)).getsockname()[1], "url": f"{lab.a.origin}/small"}
        (extension / "settings.json").write_text(json.dumps(settings))
        lab.start_browser(f"--load-extension={extension}")
        return {"evaluate": statistics.median(await asyncio.wait_for(times, 60)) * 1000}
