"""The ports of the extension's WebSocket. Builds contain them, so they are chosen once for a data directory."""

import random
from pathlib import Path

from tabwarden.state.home import read_state, write_state
from tabwarden.state.locks import locked

FORMAT = 1
# Below the ranges that systems hand to outgoing connections, and above the ports that browsers block.
CANDIDATES = range(20_000, 32_000)
COUNT = 3


def bridge_ports(home: Path) -> list[int]:
    """The hub takes the first that is free, and the extension tries them all."""
    path = home / "bridge.json"
    with locked(home / "bridge.lock"):
        state = read_state(path, FORMAT)
        if state is None:
            state = {"ports": random.sample(CANDIDATES, COUNT)}
            write_state(path, FORMAT, state)
    return list(state["ports"])
