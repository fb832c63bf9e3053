"""What one more stdio client costs once the hub runs: the time to its `initialize` reply, and its memory.

python benches/relay.py [--clients 20]
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from harness.home import Home
from harness.pipe import PipeClient

TARGET_MS = 200
TARGET_MB = 25
INSTALLED_COMMAND = [Path(sys.executable).with_name("tabwarden")]


async def measure(home, count):
    clients, times, sizes = [await PipeClient.start(home, INSTALLED_COMMAND)], [], []
    for _ in range(count):
        began = time.perf_counter()
        clients.append(client := await PipeClient.start(home, INSTALLED_COMMAND))
        times.append((time.perf_counter() - began) * 1000)
        await client.ask("tools/list")
        assert await client.call("wait", ms=0) == (True, "Waited 0ms")
        sizes.append(psutil.Process(client.process.pid).memory_info().rss / 1e6)
    await asyncio.gather(*(client.close() for client in clients))
    return times, sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    count = parser.parse_args().clients
    with tempfile.TemporaryDirectory() as folder:
        home = Home(None, Path(folder))
        try:
            times, sizes = asyncio.run(measure(home, count))
        finally:
            home.close()
    median = statistics.median(times)
    print(f"process start to initialize reply: median {median:.0f} ms, worst {max(times):.0f} ms (target {TARGET_MS})")
    print(f"resident after tools/list and a call: at most {max(sizes):.1f} MB (target {TARGET_MB})")
    sys.exit(median > TARGET_MS or max(sizes) > TARGET_MB)


if __name__ == "__main__":
    main()
