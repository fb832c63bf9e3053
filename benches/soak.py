"""Many agents at work in Chromium, while things go wrong.

python benches/soak.py [--agents 64] [--commands 100000] [--rounds 6] [--seconds 900]

In each round the hub is killed, a client stalls, the disk is full, the socket is cut, the background is stopped and a
tab crashes. The first two happen only in the first half of the commands, so that the second shows whether one hub's
memory stays flat. The exit status is 0 if all counts are, and it does. It needs Linux.
"""

import argparse
import asyncio
import inspect
import itertools
import json
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import uvloop

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from harness.browser import Browser
from harness.home import Home
from harness.pipe import PipeClient
from tabwarden.demo.site import Response, Site

ANSWER_S = 90  # Past the longest deadline that a call here can meet.
CLOSE_ATTEMPTS = 5
COMMANDS_A_TAB = 600
FLAT_MB = 5
FAULTS = 6
STALL_MB = 100
STALLED_CALLS = 150
MIN_SUCCESS = 0.5  # A run in which little worked proves nothing.


class Soak:
    def __init__(self, options, home, browser, site):
        self.options, self.home, self.browser, self.site = options, home, browser, site
        self.url = site.route(Response(Path(__file__).with_name("soak.html").read_text()))
        self.counts, self.faults, self.failures = Counter(), Counter(), Counter()
        self.memory = []
        self.crashed = set()
        self.deadline = time.monotonic() + options.seconds
        self.random = random.Random(1)
        self.is_disturbing = True
        self.surplus = None
        """Commands sent beyond the first half before its faults were over, once they are."""

    def has_sent(self, share):
        if share > 0.5 and self.surplus is None:
            return False
        return self.counts["sent"] >= share * self.options.commands + (self.surplus or 0)

    def goes_on(self):
        is_due = not self.has_sent(1) or self.is_disturbing
        return is_due and time.monotonic() < self.deadline

    async def call(self, client, tool, **arguments):
        self.counts["sent"] += 1
        async with asyncio.timeout(ANSWER_S):
            succeeded, text = await client.call(tool, **arguments)
        self.counts["succeeded"] += succeeded
        if not succeeded:
            self.failures[re.sub(r"\d+", "N", text)[:60]] += 1
            self.counts["broken"] += "Tabwarden failed" in text or "Cannot write" in text
        return succeeded, text

    async def agent(self, number, client):
        try:
            for life in itertools.count():
                if not self.goes_on():
                    return
                await self.use_a_tab(client, f"tab-{number}-{life}")
                await self.close_tabs(client)
        except TimeoutError:
            self.counts["unanswered"] += 1

    async def use_a_tab(self, client, marker):
        opened, text = await self.call(client, "new_tab", url=f"{self.url}#{marker}")
        if not opened:
            return
        # Every other tab is driven by bare calls, which lean on the session's current tab.
        receipt = json.loads(text)["receipt"]
        named = {"receipt": receipt} if self.random.random() < 0.5 else {}
        for number in range(self.random.randrange(COMMANDS_A_TAB // 2, COMMANDS_A_TAB * 3 // 2)):
            _, text = await self.command(client, marker, number, named)
            if "no current tab" in text:  # A new hub has forgotten which it was.
                _, text = await self.call(client, "switch_tab", receipt=receipt)
            is_refused = text.startswith("Tab safety:")
            # No fault but a crash of its own tab may cost an agent its hold.
            self.counts["locked out"] += is_refused and marker not in self.crashed
            if is_refused or not self.goes_on():
                return

    async def command(self, client, marker, number, named):
        """A failure is never retried, so whatever the page sees twice was sent twice by Tabwarden."""
        kind = self.random.random()
        if kind < 0.05:
            succeeded, text = await self.call(client, "fill", selector="#field", value=f"{marker} {number}", **named)
            return await self.call(client, "click", selector="#press", **named) if succeeded else (False, text)
        if kind < 0.1:
            succeeded, text = await self.call(client, "read_page", **named)
            speaker = succeeded and json.loads(text)["title"]
        else:
            succeeded, text = await self.call(client, "evaluate", script=f"act('{number}')", **named)
            speaker = text
        self.counts["wrong tab"] += succeeded and speaker != marker
        return succeeded, text

    async def close_tabs(self, client):
        """By the listing, which also has a tab whose opening had an unknown outcome."""
        for _ in range(CLOSE_ATTEMPTS):
            listed, text = await self.call(client, "list_tabs")
            if listed and text == "[]":
                return
            for _tab in json.loads(text) if listed else []:
                await self.call(client, "close_tab", index=1)

    def kill_hub(self):
        is_running = self.home.hub_pid is not None
        self.home.stop_hub(signal.SIGKILL)
        return is_running

    async def fill_disk(self):
        with self.home.full_disk():
            client = await self.start_client()
            await self.call(client, "new_tab", url=self.url + "#beside")
            await self.close_tabs(client)
            await client.close()
            await self.until_at_work()
        return True

    async def stall_client(self):
        """It asks for far more than it reads, until the hub refuses it. Then it reads on."""
        client, hub = await self.start_client(), psutil.Process(self.home.hub_pid)
        await self.call(client, "new_tab", url=self.url + "#stalled")
        before = hub.memory_info().rss
        client.pile_up(STALLED_CALLS, "evaluate", script="'x'.repeat(1_000_000)", maxLength=1_000_000)
        await client.until_answered()
        self.counts["bloated"] += hub.memory_info().rss - before > STALL_MB * 1e6
        await client.skip(STALLED_CALLS)
        await self.close_tabs(client)
        await client.close()
        return True

    def cut_socket(self):
        is_linked = self.browser.do("isLinked")
        self.browser.do("cutLink")
        return is_linked

    def stop_background(self):
        self.browser.unload_background()
        return True

    def crash_tab(self):
        if not (tabs := [tab for tab in self.open_tabs() if tab["status"] == "complete"]):
            return False
        tab = self.random.choice(tabs)
        target = {"tabId": tab["id"]}
        try:
            self.browser.api("debugger.attach", target, "1.3")
        except AssertionError as error:
            if "already attached" not in str(error):  # Its agent has just closed it.
                return False
        self.crashed.add(tab["url"].partition("#")[2])
        self.browser.do("setOff", "debugger.sendCommand", [target, "Page.crash"])
        return True

    def open_tabs(self):
        return [
            tab for tab in self.browser.tabs() if (tab.get("url") or tab.get("pendingUrl", "")).startswith(self.url)
        ]

    async def until(self, condition):
        while not condition() and time.monotonic() < self.deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.02)

    async def until_at_work(self):
        successes = self.counts["succeeded"] + 2 * self.options.agents
        await self.until(lambda: self.counts["succeeded"] >= successes)

    async def cause(self, fault):
        return await (fault() if inspect.iscoroutinefunction(fault) else asyncio.to_thread(fault))

    async def disturb(self):
        rounds = self.options.rounds
        lesser = [self.fill_disk, self.cut_socket, self.stop_background, self.crash_tab] * rounds
        greater = [self.stall_client, self.kill_hub] * rounds
        plan = [(0.5 * (index + 1) / (len(greater) + 1), fault) for index, fault in enumerate(greater)]
        plan += [((index + 1) / (len(lesser) + 1), fault) for index, fault in enumerate(lesser)]
        try:
            for share, fault in sorted(plan, key=lambda step: step[0]):
                # Each fault meets a system that is at work again.
                if share > 0.5 and self.surplus is None:
                    await self.until_at_work()
                    self.surplus = max(self.counts["sent"] - self.options.commands / 2, 0)
                await self.until(lambda share=share: self.has_sent(share))
                await self.until_at_work()
                while time.monotonic() < self.deadline and not await self.cause(fault):  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
                self.faults[fault.__name__] += time.monotonic() < self.deadline
        finally:
            self.is_disturbing = False

    async def watch_memory(self):
        for share in (0.6, 0.7, 0.8, 0.9, 1):
            await self.until(lambda share=share: self.has_sent(share))
            with suppress(psutil.NoSuchProcess):
                if pid := self.home.hub_pid:
                    self.memory.append((self.counts["sent"], pid, psutil.Process(pid).memory_info().rss / 1e6))

    async def run(self, start_client):
        """Returns what is wrong."""
        self.start_client = start_client
        clients = await asyncio.gather(*(start_client() for _ in range(self.options.agents)))
        began = time.monotonic()
        try:
            await asyncio.gather(
                self.disturb(), self.watch_memory(), *itertools.starmap(self.agent, enumerate(clients))
            )
            return self.report(time.monotonic() - began)
        finally:
            await asyncio.gather(*(client.close() for client in clients))

    def report(self, seconds):
        sent, succeeded = self.counts["sent"], self.counts["succeeded"]
        counts = {
            "replies from a wrong tab": self.counts["wrong tab"],
            "input into a wrong tab": len(self.site.seen("/wrong")),
            "actions run twice": len(self.site.seen("/twice")),
            "calls unanswered": self.counts["unanswered"],
            "owners locked out": self.counts["locked out"],
            "calls that broke in the hub": self.counts["broken"],
            "stalls that bloated the hub": self.counts["bloated"],
            "tabs that can't be closed": len(self.open_tabs()),
        }
        print(f"{self.options.agents} agents, {sent} commands ({succeeded} succeeded) in {seconds:.0f} s")
        print("faults:", ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in self.faults.items()))
        for text, count in self.failures.most_common(8):
            print(f"  failed {count}: {text}")
        for name, count in counts.items():
            print(f"{name}: {count}")
        for tab in self.open_tabs():
            print("left open:", tab)
        last_hub = [(at, size) for at, pid, size in self.memory if pid == self.memory[-1][1]]
        print("hub memory:", ", ".join(f"{size:.1f} MB at {at}" for at, size in last_hub))
        findings = {
            **counts,
            "memory is not flat": len(last_hub) < 2 or last_hub[-1][1] - last_hub[0][1] > FLAT_MB,
            "too little ran in the time": sent < self.options.commands
            or self.faults.total() < FAULTS * self.options.rounds,
            "too little succeeded": succeeded < MIN_SUCCESS * sent,
        }
        return [name for name, found in findings.items() if found]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in {"agents": 64, "commands": 100_000, "rounds": 6, "seconds": 900}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with ExitStack() as stack:
        home = Home(None, Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))))
        browser, site = Browser(home, "chromium"), Site()
        for part in (home, browser, site):
            stack.callback(part.close)
        wrong = uvloop.run(Soak(options, home, browser.start(), site).run(lambda: PipeClient.start(home)))
    if wrong:
        sys.exit(f"Failed: {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
