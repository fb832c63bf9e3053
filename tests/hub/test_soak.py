"""The soak itself, and each of its detectors against a make-believe Tabwarden that has just that fault."""

import asyncio
import itertools
import json
import subprocess
import sys
from argparse import Namespace
from contextlib import nullcontext
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "benches" / "soak.py"
COMMANDS = 400


@pytest.mark.timeout(300)
@pytest.mark.stress
def test_a_short_soak_ends_with_nothing_wrong():
    command = [sys.executable, SOAK, "--agents", "6", "--commands", "1500", "--rounds", "1", "--seconds", "150"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "owners locked out: 0" in run.stdout


class Sound:
    """All that the soak talks to, for one agent: the client, the home, the browser and the site."""

    def __init__(self, hub):
        self.hub, self.hub_pid = hub, hub.pid
        self.url = None
        self.is_crashed = self.has_restarted = False
        self.calls = itertools.count()

    async def call(self, tool, **arguments):
        await asyncio.sleep(0.001)
        return self.answer(tool, next(self.calls), arguments)

    def answer(self, tool, _number, arguments):
        if tool in {"new_tab", "close_tab"}:
            self.url, self.is_crashed, self.has_restarted = arguments.get("url"), False, False
            return True, json.dumps({"receipt": "r"})
        if tool == "list_tabs":
            return True, json.dumps(self.tabs())
        if self.is_crashed:
            return False, "Tab safety: the page can't be scripted"
        marker = self.url.partition("#")[2]
        return True, json.dumps({"title": marker}) if tool == "read_page" else marker

    async def close(self):
        pass

    def full_disk(self):
        return nullcontext()

    def pile_up(self, *_args, **_arguments):
        pass

    async def until_answered(self):
        pass

    async def skip(self, _count):
        pass

    def stop_hub(self, _signal):
        self.has_restarted = True

    def tabs(self):
        return [{"id": 1, "url": self.url, "status": "complete"}] if self.url else []

    def do(self, move, *_args):
        self.is_crashed |= move == "setOff"
        return True

    def api(self, *_args):
        pass

    def unload_background(self):
        pass

    def route(self, _response):
        return "http://site/"

    def seen(self, _path):
        return []


class MixesUpReplies(Sound):
    def answer(self, tool, number, arguments):
        return (True, "another") if tool == "evaluate" and number < 20 else super().answer(tool, number, arguments)


class TypesElsewhere(Sound):
    def seen(self, path):
        return ["a beacon"] * (path == "/wrong")


class Repeats(Sound):
    def seen(self, path):
        return ["a beacon"] * (path == "/twice")


class Hangs(Sound):
    async def call(self, tool, **arguments):
        if tool == "read_page":
            await asyncio.Event().wait()
        return await super().call(tool, **arguments)


class ForgetsReceipts(Sound):
    def answer(self, tool, number, arguments):
        if self.has_restarted and tool == "evaluate":
            return False, "Tab safety: this extension has no record of that receipt"
        return super().answer(tool, number, arguments)


class KeepsTabsOpen(Sound):
    def answer(self, tool, number, arguments):
        return (True, "Tab closed") if tool == "close_tab" else super().answer(tool, number, arguments)


class Leaks(Sound):
    def answer(self, tool, number, arguments):
        if number < COMMANDS:
            self.hub.stdin.write(b"x" * 150_000)
        return super().answer(tool, number, arguments)


class Breaks(Sound):
    def answer(self, tool, number, arguments):
        return (False, "Tabwarden failed (OSError)") if number == 5 else super().answer(tool, number, arguments)


class Hoards(Sound):
    def pile_up(self, *_args, **_arguments):
        self.hub.stdin.write(b"x" * 150_000_000)


class MostlyFails(Sound):
    def answer(self, tool, number, arguments):
        return (False, "No.") if tool == "evaluate" and number % 4 else super().answer(tool, number, arguments)


class NeverLinks(Sound):
    def do(self, move, *args):
        return move != "isLinked" and super().do(move, *args)


def findings_on(kind, seconds=60):
    spec = spec_from_file_location("soak", SOAK)
    spec.loader.exec_module(module := module_from_spec(spec))
    module.ANSWER_S = min(seconds, module.ANSWER_S)
    # `tail` keeps an unfinished line in memory. This process would not do: memory that it has freed can hide a leak.
    with subprocess.Popen("tail", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as hub:
        world = kind(hub)
        soak = module.Soak(Namespace(agents=1, commands=COMMANDS, rounds=1, seconds=seconds), world, world, world)
        clients = itertools.chain([world], map(Hoards if kind is Hoards else Sound, itertools.repeat(hub)))
        return asyncio.run(soak.run(lambda: asyncio.sleep(0, next(clients))))


@pytest.mark.parametrize(
    ("world", "findings"),
    [
        (Sound, []),
        (MixesUpReplies, ["replies from a wrong tab"]),
        (TypesElsewhere, ["input into a wrong tab"]),
        (Repeats, ["actions run twice"]),
        (ForgetsReceipts, ["owners locked out"]),
        (KeepsTabsOpen, ["tabs that can't be closed"]),
        (Leaks, ["memory is not flat"]),
        (Breaks, ["calls that broke in the hub"]),
        (Hoards, ["stalls that bloated the hub"]),
        (MostlyFails, ["too little succeeded"]),
    ],
)
def test_a_fault_trips_its_own_detector_and_no_other(world, findings):
    assert findings_on(world) == findings


@pytest.mark.parametrize(
    ("world", "finding"), [(Hangs, "calls unanswered"), (NeverLinks, "too little ran in the time")]
)
def test_a_run_that_gets_stuck_fails(world, finding):
    assert finding in findings_on(world, seconds=0.5)


def test_the_soaks_page_reports_a_repeat_and_input_meant_for_another_tab(agent, a):
    tab = agent.open(a.page(SOAK.with_suffix(".html").read_text()) + "#mine")
    tab.call("fill", selector="#field", value="mine 1")
    tab.call("click", selector="#press")
    assert tab.js("act('2')") == "mine"
    tab.call("click", selector="#press")
    tab.js("act('2')")
    a.wait_for("/twice", 2)
    assert sorted(request.body for request in a.seen("/twice")) == [b"mine 2", b"mine click mine 1"]
    assert not a.seen("/wrong")
    tab.call("fill", selector="#field", value="other 1")
    a.wait_for("/wrong")
