"""Listing browsers, diagnosing their connections and reloading the extension."""

from typing import Any

from tabwarden.contract.arguments import Args
from tabwarden.services.browsers import Upkeep
from tabwarden.tools.table import tool


class InBrowser(Args):
    browser: str | None = None


@tool(read_only=True)
async def list_browsers(upkeep: Upkeep, args: Args) -> list[dict[str, Any]]:
    """List the browsers, and in a fleet their nodes, for safari_new_tab."""
    return upkeep.browsers()


@tool(core=True, read_only=True)
async def doctor(upkeep: Upkeep, args: InBrowser) -> str:
    """Diagnose the link to the browser."""
    return "\n".join(map(str, await upkeep.examine(args.browser)))


@tool()
async def reload_extension(upkeep: Upkeep, args: InBrowser) -> dict[str, Any]:
    """Update and reload the extension. Every agent's running calls are cut short."""
    return {"reloaded": True, "version": await upkeep.reload_extension(args.browser), "reconnected": True}
