"""What is measured. Each suite gives figures by server and name, with times as medians in milliseconds."""

import asyncio
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import tabwarden
from benches.compare.clients import Client, Http, Stdio
from benches.compare.floor import floor
from benches.compare.lab import FIELDS, Lab, wait_until
from benches.compare.servers import Server, Tabwarden, TabwardenFromPython
from benches.compare.timing import medians_ms, settle, timed

Figures = dict[str, float]
Run = dict[str, Figures]
Kinds = Mapping[str, type[Server]]
AGENTS = 32
REDIRECTS = 40
STARTS = 3
FLEET_S = 5


@contextmanager
def side_by_side(kinds: Kinds) -> Iterator[dict[str, Server]]:
    """Each with a browser of its own, on the small page."""
    with ExitStack() as stack:
        servers = {}
        for name, kind in kinds.items():
            servers[name] = kind(stack.enter_context(Lab()))
            servers[name].visit("/small")
        settle()
        yield servers


def compare(servers: Mapping[str, Server], action: Callable[[Server, int], object]) -> Figures:
    return medians_ms({name: timed(partial(action, server)) for name, server in servers.items()})


def by_server(by_figure: Mapping[str, Figures]) -> Run:
    run: Run = defaultdict(dict)
    for figure, values in by_figure.items():
        for name, value in values.items():
            run[name][figure] = value
    return run


def start(kinds: Kinds) -> Run:
    def first_read(kind: type[Server]) -> float:
        with Lab() as lab:
            began = time.perf_counter()
            server = kind(lab)
            server.client.request("tools/list").ok()
            server.visit("/small")
            server.ref(server.snapshot(), "Press")
            return time.perf_counter() - began

    return by_server({"start": medians_ms({name: partial(first_read, kind) for name, kind in kinds.items()}, STARTS)})


def commands(kinds: Kinds) -> Run:
    clicks: Counter[Server] = Counter()
    values: dict[Server, str] = {}

    def click(server: Server, _number: int) -> None:
        server.click(buttons[server]).ok()
        clicks[server] += 1

    def fill(server: Server, number: int) -> None:
        values[server] = f"hello {number}."
        server.fill(fields[server], values[server]).ok()

    with side_by_side(kinds) as servers, ExitStack() as stack:
        figures = {"navigate": compare(servers, lambda server, number: server.visit(f"/small?i={number}"))}
        with floor(stack.enter_context(Lab())) as bare_call:
            settle()
            calls = {name: timed(partial(_add, server)) for name, server in servers.items()}
            figures["evaluate"] = medians_ms({**calls, "floor": bare_call})
        shown = {server: server.snapshot() for server in servers.values()}
        buttons = {server: server.ref(page, "Press") for server, page in shown.items()}
        fields = {server: server.ref(page, "Name") for server, page in shown.items()}
        figures |= {"click": compare(servers, click), "fill": compare(servers, fill)}
        for server in servers.values():
            seen = server.evaluate("n + ' ' + document.querySelector('input').value").text
            assert f"{clicks[server]} {values[server]}" in seen, seen
        return by_server(figures)


def _add(server: Server, _number: int) -> None:
    server.evaluate("1+1").ok()


def pages(kinds: Kinds) -> Run:
    def fill_in_form(server: Server, number: int) -> None:
        server.visit("/form")
        form = server.snapshot()
        values = {server.ref(form, name): f"value{number}{name}" for name in FIELDS}
        server.fill_many(values)
        server.click(server.ref(form, "Send")).ok()
        wait_until(lambda: f"Got {'-'.join(values.values())}" in server.snapshot().text, 5)

    with side_by_side(kinds) as servers:
        figures = {"form": compare(servers, fill_in_form)}
        figures["screenshot"] = compare(servers, lambda server, _: server.screenshot().ok())
        for server in servers.values():
            server.visit("/big")
        settle()
        figures["snapshot"] = compare(servers, lambda server, _: server.ref(server.snapshot(), "Act 499"))
        return by_server(figures)


def sizes(kind: type[Server]) -> Figures:
    def tool_list(client: Client) -> str:
        return json.dumps(client.request("tools/list").ok().result, separators=(",", ":"), ensure_ascii=False)

    with Lab() as lab:
        server = kind(lab)
        server.visit("/big")
        texts = {"snapshot kB": server.snapshot().ok().text, "tools kB": tool_list(server.client)}
        assert "Act 499" in texts["snapshot kB"]
        if isinstance(server, Tabwarden):
            texts["interactive kB"] = server.call("safari_snapshot", interactive=True).ok().text
            texts["viewport kB"] = server.call("safari_snapshot", viewport=True).ok().text
            texts["core kB"] = tool_list(Stdio(server.start("--tools", "core")))
            assert "Act 499" in texts["interactive kB"] and "Act 9" in texts["viewport kB"]
        return {figure: len(text.encode()) / 1000 for figure, text in texts.items()}


def calls_a_second(agents: Sequence[Server], seconds: float = FLEET_S) -> float:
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


async def _from_python(lab: Lab, urls: list[str]) -> Figures:
    """As `calls_a_second`, with a task for each agent on one connection."""

    async def work(number: int) -> int:
        count = 0
        while time.perf_counter() - began < FLEET_S:
            count += await tabs[number].evaluate("'tab' + location.search") == f"tab?i={number}"
        return count

    async with tabwarden.connect(launch=str(lab.browser), headless=True, env=Tabwarden.settings(lab)) as browser:
        tabs = [await browser.new_tab(url) for url in urls]
        for tab in tabs:
            await tab.evaluate("1")
        await asyncio.to_thread(settle)
        began = time.perf_counter()
        return {"throughput": sum(await asyncio.gather(*map(work, range(len(tabs))))) / (time.perf_counter() - began)}


def fleet(kind: type[Server]) -> Figures:
    with Lab() as lab:
        urls = [f"{lab.a.origin}/small?i={number}" for number in range(AGENTS)]
        if kind is TabwardenFromPython:
            return asyncio.run(_from_python(lab, urls))
        agents = kind(lab).fleet(urls)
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
            server.visit("/small")
            server.evaluate(f"void (location = '{lab.b.origin}/small')")
            deadline = time.monotonic() + 20
            while not re.search(f"Tab safety|ran on {lab.b.origin}", server.evaluate(report.format(number)).text):
                assert time.monotonic() < deadline, "the page never left"
            if server.scope.get("receipt"):
                server.call("safari_close_tab")
        settle()
        return {"leaks": len({request.query for request in lab.b.seen("/reached")})}
