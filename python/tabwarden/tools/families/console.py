"""The console of the tab's pages on one origin."""

from tabwarden.contract import hooks
from tabwarden.contract.arguments import Args
from tabwarden.guard.pages import Actor, Reader
from tabwarden.tools.paging import Paged
from tabwarden.tools.table import tool


class Filter(Paged):
    level: hooks.Level


async def _read(page: Reader, args: Paged, level: hooks.Level | None = None) -> object:
    found = await page.read(hooks.CONSOLE, hooks.OfLevel(level=level))
    if not found["wasOn"]:
        page.note("The console was not being captured on this page. It is from now on.")
    if found.get("dropped"):
        page.note(f"{found['dropped']} older messages were dropped.")
    return args.excerpt(found["entries"])


@tool()
async def start_console(page: Reader, args: Args) -> str:
    """Capture console messages and uncaught errors, until the tab leaves the origin."""
    await page.read(hooks.START_CONSOLE, Args())
    return "Console capture started"


@tool(core=True)
async def get_console(page: Reader, args: Paged) -> object:
    """Console messages. Starts the capture if it is off."""
    return await _read(page, args)


@tool()
async def console_filter(page: Reader, args: Filter) -> object:
    """The captured console messages of one level."""
    return await _read(page, args, args.level)


@tool(destructive=False)
async def clear_console(page: Actor, args: Args) -> str:
    """Forget the captured console messages."""
    await page.act(hooks.CLEAR_CONSOLE, Args())
    return "Console cleared"
