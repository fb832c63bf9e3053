"""How Tabwarden's own costs grow with the page and with the number of tabs."""

import json
import re
import statistics
from functools import partial

import psutil

from benches.compare.clients import Json
from benches.compare.lab import Lab
from benches.compare.servers import Server, Tabwarden
from benches.compare.suites import Figures
from benches.compare.timing import TURNS, medians_ms, settle, timed

CALLS = 500
LAST_BUTTONS = {"big": "Act 499", "huge": "Act 4999"}
LARGE_PAGES = {"/huge": (20_000, 5), "/vast": (200_000, 1)}
"""Their elements, and how many calls are measured."""
READINGS: dict[str, tuple[str, Json]] = {
    "snapshot": ("safari_snapshot", {}),
    "Markdown": ("safari_read_page", {"format": "markdown"}),
    "find": ("safari_find", {"text": "Act"}),
}


def growth(_kind: type[Server]) -> Figures:
    return {**_with_the_page(), **_with_the_tabs()}


def large_pages(_kind: type[Server]) -> Figures:
    """The CPU of all processes for one call. Each size has a browser of its own, so that no heap holds both."""
    figures = {}
    for page, (elements, calls) in LARGE_PAGES.items():
        with Lab() as lab:
            server = Tabwarden(lab)
            server.visit(page)
            server.snapshot().ok()
            settle()
            for name, (tool, arguments) in READINGS.items():
                if calls > 1:  # Compiling the scripts would swell the small page's cost, and so flatter the ratio.
                    server.call(tool, **arguments).ok()
                before = lab.cpu_seconds()
                replies = [server.call(tool, **arguments).ok().text for _ in range(calls)]
                figures[f"{name} CPU ms, {elements}"] = (lab.cpu_seconds() - before) / calls * 1000
                # Each says how much it went through.
                total = re.search(r"Cut at \d+ of (\d+)", replies[-1])
                assert total and int(total[1]) >= elements // 4, replies[-1][-200:]
    return figures


def _with_the_page() -> Figures:
    def read(page: str, _number: int) -> None:
        assert LAST_BUTTONS[page] in readers[page].snapshot().text

    with Lab() as lab:
        first = Tabwarden(lab)
        readers = {"big": first, "huge": Tabwarden(lab, first.client)}
        for page, reader in readers.items():
            reader.visit(f"/{page}")
        settle()
        return medians_ms({page: timed(partial(read, page)) for page in readers}, TURNS)


def _with_the_tabs() -> Figures:
    with Lab() as few, Lab() as many:
        servers = {20: Tabwarden(few), 200: Tabwarden(many)}
        for tabs, server in servers.items():
            server.visit("/small")
            for _ in range(tabs - 1):
                Tabwarden(server.lab, server.client).goto("about:blank").ok()
        settle()
        turns = [{tabs: _hub_microseconds(server) for tabs, server in servers.items()} for _ in range(TURNS)]
        return {f"hub µs, {tabs} tabs": statistics.mean(turn[tabs] for turn in turns) for tabs in servers}


def _hub_microseconds(server: Tabwarden) -> float:
    hub = psutil.Process(json.loads((server.lab.home / "state/hub.json").read_text())["pid"])
    before = sum(hub.cpu_times()[:2])
    for _ in range(CALLS):
        server.evaluate("1+1").ok()
    return (sum(hub.cpu_times()[:2]) - before) / CALLS * 1e6
