"""The one way into a tool: arguments, receipt, turn, origin, and only then the handler."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tabwarden.core import Rights, Verdict
from tabwarden.errors import TabwardenError
from tabwarden.hub import refusals
from tabwarden.hub.gate import Grant
from tabwarden.hub.hub import Hub
from tabwarden.hub.sessions import Session
from tabwarden.tools.arguments import PageArgs, TabArgs
from tabwarden.tools.call import Call, HeldTab, Progress
from tabwarden.tools.frames import enter_frame
from tabwarden.tools.opening import open_tab
from tabwarden.tools.popups import take_popups
from tabwarden.tools.results import PartialResult, Result, render
from tabwarden.tools.table import ACTIONS, TOOLS, Effect, Tool

log = logging.getLogger(__name__)

PROGRESS_S = 1.0


async def call_tool(hub: Hub, session: Session, name: str, arguments: dict[str, Any], progress: Progress) -> Result:
    call = Call(hub, session)
    value: object
    is_error = True
    try:
        with _reporting(progress, name):
            value = await run_tool(call, TOOLS.get(name) or ACTIONS[name], arguments)
        is_error = False
    except PartialResult as error:
        value = error.value
    except TabwardenError as error:
        value = str(error)
    except Exception as error:
        log.exception("%s failed", name)
        value = f"Tabwarden failed ({type(error).__name__}): outcome unknown. The details are in its hub.log."
    notes = ["\n".join(call.notes)] if call.notes else []
    return Result([render(value), *call.images, *notes], is_error)


async def run_tool(call: Call, tool: Tool, arguments: dict[str, Any]) -> object:
    args = tool.model.parse(tool.name, arguments)
    if tool.effect is Effect.NONE:
        return await tool.handler(call, args)
    assert isinstance(args, TabArgs)
    grant, was_implied = await _find_grant(call, tool, args)
    if tool.effect is Effect.LOCATE:
        # No turn is waited for: these are the ways out of a tab that hangs.
        return await tool.handler(HeldTab(call, grant), args)
    grant.require(Rights.READ if tool.effect is Effect.READ else Rights.ACT)
    call.use(grant)
    async with grant.tab.turn:
        # While it waited, the tab may have closed, or the receipt been rotated, revoked or outlived.
        grant = call.hub.gate.authenticate(call.session.latest(grant.receipt), was_implied=was_implied)
        held = await _admit(call, grant)
        if tool.needs_page and grant.claims.blank:
            raise refusals.blank(grant.receipt)
        try:
            if isinstance(args, PageArgs) and args.frame is not None:
                await enter_frame(held, args.frame)
            result = await tool.handler(held, args)
        except TabwardenError:
            await take_popups(call, held.grant)
            raise
        else:
            await take_popups(call, held.grant)
            return result
        finally:
            call.notes.extend(grant.tab.notes)
            grant.tab.notes.clear()


async def _find_grant(call: Call, tool: Tool, args: TabArgs) -> tuple[Grant, bool]:
    hub, session = call.hub, call.session
    await args.claim(call)
    named = args.named_receipt(call)
    receipt = named or call.receipt or session.current
    if receipt is None:
        has_tabs = bool(hub.tabs.owned_by(session.id))
        if tool.opens_tab and not (session.has_had_tab or session.stateless or has_tabs):
            return (await open_tab(call, "about:blank")).grant, True
        raise refusals.no_current_tab(stateless=session.stateless, has_tabs=has_tabs)
    grant = hub.gate.authenticate(session.latest(receipt), was_implied=not named)
    tab = grant.tab
    if tab.owner != session.id and not grant.is_delegated and not hub.is_present(tab.owner):
        tab.owner = session.id  # A client that has restarted takes its tabs up again.
        hub.tabs.save()
    return grant, not named


async def _admit(call: Call, grant: Grant) -> HeldTab:
    # What we know of a tab is current only once its browser is connected.
    if grant.tab.browser not in call.hub.browsers.links or grant.verdict is not Verdict.MATCH:
        await HeldTab(call, grant).locate()
        grant.require_origin()
    return HeldTab(call, grant)


@contextmanager
def _reporting(progress: Progress, name: str) -> Iterator[None]:
    """Tells the client each second that a long call is alive. A quick one pays for a timer only."""
    loop = asyncio.get_running_loop()

    async def report() -> None:
        seconds = 0.0
        while True:
            seconds += PROGRESS_S
            await progress(seconds, None, f"{name} has run for {seconds:g} s")
            await asyncio.sleep(PROGRESS_S)

    reporters: list[asyncio.Task[None]] = []
    timer = loop.call_later(PROGRESS_S, lambda: reporters.append(loop.create_task(report())))
    try:
        yield
    finally:
        timer.cancel()
        for reporter in reporters:
            reporter.cancel()
