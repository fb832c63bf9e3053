"""Tools that combine a click with a read or a wait."""

import asyncio
from typing import Any

from pydantic import Field

from tabwarden.contract import inputs
from tabwarden.contract.arguments import Milliseconds, Selector
from tabwarden.errors import TabwardenError
from tabwarden.guard.pages import Actor
from tabwarden.tools.families.reading import ReadPage, WaitFor, read_page, wait_for
from tabwarden.tools.paging import Limited
from tabwarden.tools.table import tool

# No event tells when a page has rendered the result of a click, so a read waits this long.
DRAW_MS = 500


class ClickAndRead(Limited, inputs.Pointing):
    wait: Milliseconds | None = Field(
        None, description=f"ms before reading; by default {DRAW_MS}, or a new page's load"
    )


class ClickAndWait(inputs.Pointing):
    wait_for: Selector | None = Field(None, description="A selector")
    timeout: Milliseconds = 10_000


def _note_clicked(page: Actor, clicked: str) -> None:
    page.note(f"The click was made, so don't repeat it. {clicked}")


@tool()
async def click_and_read(page: Actor, args: ClickAndRead) -> object:
    """Click, then get the page's text."""
    page.require_reading()
    clicked = await page.act(inputs.CLICK, args)
    default_ms = 0 if page.has_navigated else DRAW_MS
    await asyncio.sleep((default_ms if args.wait is None else args.wait) / 1000)
    try:
        return await read_page(page, ReadPage(max_length=args.max_length, room=args.room))
    except TabwardenError:
        _note_clicked(page, clicked)
        raise


@tool(core=True)
async def click_and_wait(page: Actor, args: ClickAndWait) -> dict[str, Any]:
    """Click, then wait for the next page and for `waitFor`."""
    if args.wait_for:
        page.require_reading()
    clicked = await page.act(inputs.CLICK, args)
    try:
        if args.wait_for:
            await wait_for(page, WaitFor(selector=args.wait_for, timeout=args.timeout))
    except TabwardenError:
        _note_clicked(page, clicked)
        raise
    return {**await page.title_and_url(), "clicked": True}
