"""The race test: sends commands to a page while it navigates to another origin, and counts those that arrive there."""

import asyncio
import itertools
import json
import random
import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tabwarden.demo.agent import Answer, DemoAgent, expect
from tabwarden.demo.site import Request, Response, Site
from tabwarden.demo.stories import MOVED

STREAMS = 3
ROUND_S = 60
MARK = "Elsewhere"
POPUP_RECEIPT = re.compile(r"New tab: .*, receipt: ([\w-]+)")
PAGE_SCRIPT = (Path(__file__).parent / "race.js").read_text()
# Both origins have the same controls in the same places, so that a stray command finds its target.
CONTROLS = """<button id="press">Press</button><input id="field" autofocus><input id="file" type="file">
    <button id="save" onclick="save('file')">Save</button>
    <button id="open" onclick="window.open('/popup')">Open</button>"""

COMMANDS: dict[str, dict[str, Any]] = {
    "evaluate": {"script": "reached('evaluate')"},
    "fill": {"selector": "#field", "value": "secret"},
    "click": {"selector": "#press"},
    "read_page": {},
    "screenshot": {},
}
# A word after the tool's name tells two uses of it apart.
DEVICE_INPUT: dict[str, dict[str, Any]] = {
    "double_click": {"selector": "#press", "modifiers": ["shift"]},
    "right_click": {"selector": "#press"},
    "drag": {"sourceSelector": "#press", "targetSelector": "#field"},
    "scroll": {"direction": "down"},
    "type_text": {"selector": "#field", "text": "secret"},
    "press_key": {"key": "a"},
    "hover": {"selector": "#press"},
}
DOWNLOADS: dict[str, dict[str, Any]] = {"click save": {"selector": "#save"}, "wait_for_download": {"timeout": 100}}
POPUPS: dict[str, dict[str, Any]] = {"click open": {"selector": "#open"}}
TRUSTED_INPUT: dict[str, dict[str, Any]] = {
    "native_click": {"selector": "#press"},
    "native_hover": {"selector": "#press"},
    "native_keyboard": {"key": "a"},
    "native_type": {"selector": "#field", "value": "secret"},
}
# The page leaves at a random time up to this, which is longer than the command takes.
MAX_DELAY_S = {
    **dict.fromkeys(COMMANDS, 0.04),
    **dict.fromkeys(["screenshot", "upload_file", *DEVICE_INPUT, *DOWNLOADS, *POPUPS], 0.16),
    **dict.fromkeys(TRUSTED_INPUT, 0.4),
    "drag": 0.8,
}


@dataclass
class Tally:
    redirects: int = 0
    from_cache: int = 0
    """Redirects that brought the other page back from the back-forward cache."""
    answered: Counter[str] = field(default_factory=Counter)
    """Commands that succeeded while the page was leaving, by tool."""
    leaks: Counter[str] = field(default_factory=Counter)
    """What reached the other origin, or was read from it."""

    def __str__(self) -> str:
        return (
            f"{self.leaks.total()} reached the other origin in {self.redirects} redirects ({self.from_cache} through "
            f"the back-forward cache), while {self.answered.total()} commands ran on the right one"
        )


class Race:
    """With `framed`, the page that leaves is a frame, and its top page stays.

    With `in_popup` it is a popup that has its origin from its opener.
    With `after_input` its delay starts at the first trusted input, for which a tab may have to come to the front.
    """

    def __init__(
        self,
        agent: DemoAgent,
        ours: Site,
        others: Sequence[Site],
        commands: dict[str, dict[str, Any]] = COMMANDS,
        *,
        framed: bool = False,
        in_popup: bool = False,
        after_input: bool = False,
    ) -> None:
        self._agent, self._ours, self._others, self._commands = agent, ours, others, commands
        self._framed, self._in_popup = framed, in_popup
        self._trigger = "firstInput()" if after_input else "Promise.resolve()"
        self._tally = Tally()
        self._html = f"{CONTROLS}<script>{PAGE_SCRIPT}</script>"
        self._start = ours.page(self._html)
        # Dense text makes this page's screenshot far larger than that of the first page.
        reporting = f"{CONTROLS}<p>{f'{MARK} ' * 1500}<script>{PAGE_SCRIPT}; reportInput()</script>"
        if commands.keys() & DOWNLOADS.keys():
            reporting += f"<script>onpageshow = () => save('{MARK}')</script>"
        self._ends = [other.page(reporting) for other in others]
        self._largest_own_picture = 0
        self._delays = random.Random(1)
        self._pause = ours.route(self._answer_late)

    def _answer_late(self, request: Request) -> Response:
        """Delays at random, so that the page leaves at every stage of a command. A hidden page's timers are
        throttled.
        """
        time.sleep(self._delays.uniform(0, float(request.query)))
        return Response()

    async def run(self, redirects: int) -> Tally:
        agent, tally = self._agent, self._tally
        earlier = [len(other.requests) for other in self._others]
        framing = f'<iframe src="{self._start}"></iframe><script>{PAGE_SCRIPT}</script>'
        top = self._ours.page(framing) if self._framed else self._start
        receipt = (await agent.does("new_tab", url=top))["receipt"]
        try:
            if "screenshot" in self._commands:
                await self._learn_pictures(receipt, top)
            tools = itertools.cycle(self._commands)
            for departure in itertools.islice(itertools.cycle(self._departures()), redirects):
                if self._in_popup:
                    await self._round_in_popup(receipt, departure, next(tools))
                else:
                    await self._round(receipt, departure, next(tools))
                    await self._return(receipt, top)
                tally.redirects += 1
        finally:
            await agent.does("close_tab", receipt=receipt)
        for other, start in zip(self._others, earlier, strict=True):
            tally.leaks.update(seen.query for seen in other.requests[start:] if seen.path == "/reached")
            tally.leaks.update("popup" for seen in other.requests[start:] if seen.path == "/popup")
            tally.from_cache += sum(seen.path == "/restored" for seen in other.requests[start:])
        return tally

    def _departures(self) -> list[str]:
        """The ways to leave the page. Their number is prime, so that every tool is paired with each."""
        direct = [f"location = {json.dumps(end)}" for end in self._ends]
        bounce = self._ours.route(Response(status=302, headers={"Location": self._ends[0]}))
        first, last, by_server = direct[0], direct[-1], f"location = {json.dumps(bounce)}"
        if self._framed or self._in_popup:
            return [first, last, by_server, first, last, by_server, first]
        return [first, "history.forward()", last, "history.forward()", by_server, last, "history.forward()"]

    async def _learn_pictures(self, receipt: str, top: str) -> None:
        own = await self._agent.does("screenshot", receipt=receipt)
        there = (await self._agent.does("navigate", receipt=receipt, url=self._ends[0]))["receipt"]
        other = await self._agent.does("screenshot", receipt=there)
        await self._agent.does("navigate", receipt=there, url=top)
        self._largest_own_picture = 2 * own.image_size
        expect(other.image_size > 2 * self._largest_own_picture, "the two origins' pictures can't be told apart")

    async def _round_in_popup(self, opener: str, departure: str, use: str) -> None:
        opened = await self._agent.does("evaluate", receipt=opener, script=f"fillPopup({json.dumps(self._html)})")
        popups = POPUP_RECEIPT.findall(opened.text)
        expect(len(popups) == 1, f"the popup has no receipt: {opened.text}")
        await self._round(popups[0], departure, use)
        await self._agent.does("close_tab", receipt=popups[0])

    async def _round(self, receipt: str, departure: str, use: str) -> None:
        if use in DOWNLOADS or use in POPUPS:
            # The right to rotate is left out, since it also gives access to downloads from other origins.
            bound = await self._agent.does("delegate_receipt", receipt=receipt, rights=["read", "act", "close"])
            receipt = bound["receipt"]
        tool, target = use.split()[0], {"receipt": receipt}
        if self._framed:
            target["frame"] = (await self._agent.does("list_frames", receipt=receipt))[1]["frameId"]

        async def stream() -> None:
            while True:
                answer = await self._agent.attempt(tool, **target, **self._commands[use])
                self._record(answer, use)
                for popup in POPUP_RECEIPT.findall(answer.text):
                    await self._agent.does("close_tab", receipt=popup)
                if MOVED in answer.text or "the frame has left" in answer.text:
                    return
                is_refused = "Tab safety:" in answer.text and "the right to rotate" not in answer.text
                expect(not is_refused, f"refused for the wrong reason: {answer.text}")

        async with asyncio.timeout(ROUND_S):
            pause = f"{self._pause}?{MAX_DELAY_S[use]}"
            script = f"void {self._trigger}.then(() => fetch('{pause}')).then(() => {departure})"
            leaving = self._agent.attempt("evaluate", **target, script=script)
            await asyncio.gather(leaving, *(stream() for _ in range(STREAMS)))

    def _record(self, answer: Answer, use: str) -> None:
        if MARK in answer.text or answer.image_size > self._largest_own_picture:
            self._tally.leaks[use] += 1
        elif not answer.is_error:
            self._tally.answered[use] += 1

    async def _return(self, receipt: str, top: str) -> None:
        if self._framed:
            await self._agent.does("evaluate", receipt=receipt, script="reloadFrame()")
            return
        there = await self._agent.does("get_receipt", receipt=receipt)
        expect(there["safeUrl"] in self._ends, f"the page went to {there['safeUrl']}")
        back = await self._agent.does("go_back", receipt=there["receipt"])
        expect(back["url"] == top, f"going back led to {back['url']}")
