"""How Tabwarden's own costs grow with the page and with the number of tabs."""

import json

import psutil

from benches.compare.lab import Lab
from benches.compare.servers import Tabwarden
from benches.compare.suites import Figures, median_ms, settle

CALLS = 2000


def growth() -> Figures:
    with Lab() as lab:
        server = Tabwarden(lab)
        figures = {}
        for page, last in ("big", "Act 499"), ("huge", "Act 4999"):
            server.goto(f"{lab.a.origin}/{page}").ok()
            settle()
            figures[page] = median_ms(lambda _, last=last: server.ref(server.snapshot(), last), most=30)  # type: ignore[misc]
        server.goto(f"{lab.a.origin}/small").ok()
        hub = psutil.Process(json.loads((lab.home / "state/hub.json").read_text())["pid"])
        held = 1
        for tabs in 20, 200:
            for _ in range(tabs - held):
                Tabwarden(lab, server.client).goto("about:blank").ok()
            held = tabs
            settle()
            figures[f"hub µs, {tabs} tabs"] = min(_hub_microseconds(server, hub) for _ in range(3))
        return figures


def _hub_microseconds(server: Tabwarden, hub: psutil.Process) -> float:
    before = sum(hub.cpu_times()[:2])
    for _ in range(CALLS):
        server.evaluate("1+1").ok()
    return (sum(hub.cpu_times()[:2]) - before) / CALLS * 1e6
