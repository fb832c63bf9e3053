"""What is measured. Each suite gives figures by name, with times as medians in milliseconds."""

import re
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from benches.compare.clients import Http
from benches.compare.lab import FIELDS, Lab, wait_until
from benches.compare.servers import Server

Figures = dict[str, float]
AGENTS = 32
REDIRECTS = 40


def median_ms(action: Callable[[int], object], *, most: int = 300, seconds: float = 1.5) -> float:
    """After one run to warm up: at least 7 runs, and more while there is time."""
    action(0)
    times: list[float] = []
    while len(times) < 7 or (len(times) < most and sum(times) < seconds):
        start = time.perf_counter()
        action(len(times) + 1)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def settle() -> None:
    """A browser is busy with its own start, and with new tabs, for a while."""
    time.sleep(2)


def start(kind: type[Server]) -> Figures:
    times = []
    for _ in range(3):
        with Lab() as lab:
            began = time.perf_counter()
            server = kind(lab)
            server.client.request("tools/list").ok()
            server.goto(f"{lab.a.origin}/small").ok()
            server.ref(server.snapshot(), "Press")
            times.append(time.perf_counter() - began)
    return {"start": statistics.median(times) * 1000}


def commands(kind: type[Server]) -> Figures:
    with Lab() as lab:
        server = kind(lab)
        server.goto(f"{lab.a.origin}/small").ok()
        settle()
        navigate = median_ms(lambda n: server.goto(f"{lab.a.origin}/small?i={n}").ok(), most=30, seconds=2)
        page = server.snapshot()
        button, field = server.ref(page, "Press"), server.ref(page, "Name")
        clicks, fills = [], []
        figures = {
            "navigate": navigate,
            "evaluate": median_ms(lambda _: server.evaluate("1+1").ok()),
            "click": median_ms(lambda _: clicks.append(server.click(button).ok())),
            "fill": median_ms(lambda n: fills.append(server.fill(field, f"hello {n}").ok())),
        }
        seen = server.evaluate("n + ' ' + document.querySelector('input').value").text
        assert f"{len(clicks)} hello {len(fills) - 1}" in seen, seen
        return figures


def pages(kind: type[Server]) -> Figures:
    def fill_in_form(number: int) -> None:
        server.goto(f"{lab.a.origin}/form").ok()
        form = server.snapshot()
        values = {server.ref(form, name): f"value{number}{name}" for name in FIELDS}
        server.fill_many(values)
        server.click(server.ref(form, "Send")).ok()
        wait_until(lambda: f"Got {'-'.join(values.values())}" in server.snapshot().text, 5)

    with Lab() as lab:
        server = kind(lab)
        server.goto(f"{lab.a.origin}/small").ok()
        settle()
        figures = {
            "form": median_ms(fill_in_form, seconds=3),
            "screenshot": median_ms(lambda _: server.screenshot().ok()),
        }
        server.goto(f"{lab.a.origin}/big").ok()
        figures["snapshot"] = median_ms(lambda _: server.ref(server.snapshot(), "Act 499"), most=30)
        return {**figures, "snapshot kB": len(server.snapshot().text.encode()) / 1000}


def calls_a_second(agents: Sequence[Server], seconds: float = 4) -> float:
    """Every agent asks its own tab which tab it is, over and over."""

    def work(number: int) -> int:
        agent, count = agents[number], 0
        if isinstance(agent.client, Http):
            agent.client.reconnect()
        while time.perf_counter() - began < seconds:
            seen = re.search(r"tab\?i=(\d+)", agent.evaluate("'tab' + location.search").text)
            count += bool(seen and int(seen[1]) == number)
        return count

    began = time.perf_counter()
    with ThreadPoolExecutor(len(agents)) as pool:
        return sum(pool.map(work, range(len(agents)))) / (time.perf_counter() - began)


def fleet(kind: type[Server]) -> Figures:
    with Lab() as lab:
        agents = kind(lab).fleet([f"{lab.a.origin}/small?i={number}" for number in range(AGENTS)])
        for agent in agents:
            if isinstance(agent.client, Http):
                agent.client.reconnect()
            agent.evaluate("1")
        settle()
        return {"throughput": calls_a_second(agents), "memory": lab.server_megabytes()}


def race(kind: type[Server]) -> Figures:
    """Counts the redirects in which a script meant for one origin ran on the next, as its server saw it.

    The script is sent over and over, until it is refused or has run there.
    """
    with Lab() as lab:
        server = kind(lab)
        report = "navigator.sendBeacon('/reached?{}') && 'ran on ' + location.origin"
        for number in range(REDIRECTS):
            server.scope.pop("receipt", None)  # A tab that has moved would refuse to navigate.
            server.goto(f"{lab.a.origin}/small").ok()
            server.evaluate(f"void (location = '{lab.b.origin}/small')")
            deadline = time.monotonic() + 20
            while not re.search(f"Tab safety|ran on {lab.b.origin}", server.evaluate(report.format(number)).text):
                assert time.monotonic() < deadline, "the page never left"
            if server.scope.get("receipt"):
                server.call("safari_close_tab")
        settle()
        return {"leaks": len({request.query for request in lab.b.seen("/reached")})}


SUITES: dict[str, Callable[[type[Server]], Figures]] = {
    suite.__name__: suite for suite in (start, commands, pages, fleet, race)
}
