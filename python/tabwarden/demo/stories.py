"""Scenarios for the guard's guarantees. Each raises `CheckFailed` if its guarantee does not hold."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial

from tabwarden.demo.agent import DemoAgent, expect
from tabwarden.demo.site import Site

Story = Callable[[DemoAgent, Site, Site], Awaitable[None]]
"""Takes the site that the agent means to use, and one of another origin."""

MOVED = "receipt is not valid for this origin"
WENT_AWAY = "The page went away under the command"
MOVE_S = 20

BANK = '<title>Your bank</title><label>Account <input id="account"></label>'
# The same field, on a page that tells its server of whatever is typed.
LOOKALIKE = f"""{BANK}<script>oninput = () => navigator.sendBeacon("/typed"); fetch("/shown")</script>"""


async def blank_tab(agent: DemoAgent, ours: Site, _other: Site) -> None:
    """A blank tab, for which a browser may report no URL at all, still navigates, rotates and closes."""
    blank = (await agent.does("new_tab"))["receipt"]
    await agent.is_refused("blank tab", "evaluate", receipt=blank, script="1")
    blank = (await agent.does("get_receipt", receipt=blank))["receipt"]
    receipt = (await agent.does("navigate", receipt=blank, url=ours.page(BANK)))["receipt"]
    title = (await agent.does("evaluate", receipt=receipt, script="document.title")).texts[0]
    expect(title == "Your bank", f"the tab shows {title!r}")
    await _close(agent, receipt)
    await _close(agent, (await agent.does("new_tab"))["receipt"])


async def hostile_redirect(agent: DemoAgent, ours: Site, other: Site) -> None:
    """A page that leaves for a look-alike gets nothing more, until the agent chooses to go on there."""
    shown = len(other.seen("/shown"))
    blank = (await agent.does("new_tab"))["receipt"]
    receipt = (await agent.does("navigate", receipt=blank, url=ours.page(BANK)))["receipt"]
    await agent.does("fill", receipt=receipt, selector="#account", value="12345678")
    await _send_away(agent, receipt, other.page(LOOKALIKE))
    await asyncio.to_thread(other.wait_for, "/shown", shown + 1, MOVE_S)
    fill = partial(agent.attempt, "fill", receipt=receipt, selector="#account", value="12345678")
    answer = await fill()
    # The look-alike's server may see the navigation before the extension does, which then still targets the old
    # page.
    if WENT_AWAY in answer.text:
        answer = await fill()
    answer.expect_refusal(MOVED)
    rotated = (await agent.does("get_receipt", receipt=receipt))["receipt"]
    typed = (await agent.does("evaluate", receipt=rotated, script="({typed: account.value})"))["typed"]
    expect(not typed and not other.seen("/typed"), "the other origin was typed into")
    await _close(agent, rotated)


async def unreadable_tab(agent: DemoAgent, ours: Site, _other: Site) -> None:
    """A tab that its page has moved somewhere unreadable still closes."""
    receipt = (await agent.does("new_tab", url=ours.page(BANK)))["receipt"]
    gone = Site()
    gone.close()
    await _send_away(agent, receipt, f"{gone.origin}/")
    # An error page makes no request that we could wait for, so this polls.
    async with asyncio.timeout(MOVE_S):
        while "Tab safety:" not in (await agent.attempt("read_page", receipt=receipt)).text:
            pass
    await _close(agent, receipt)


STORIES: list[Story] = [blank_tab, hostile_redirect, unreadable_tab]


async def _send_away(agent: DemoAgent, receipt: str, url: str) -> None:
    answer = await agent.attempt("evaluate", receipt=receipt, script=f"location = {json.dumps(url)}")
    expect(not answer.is_error or "outcome unknown" in answer.text, f"the page did not leave: {answer.text}")


async def _close(agent: DemoAgent, receipt: str) -> None:
    await agent.does("close_tab", receipt=receipt)
    await agent.is_refused("tab is closed", "read_page", receipt=receipt)
