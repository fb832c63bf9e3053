"""Listing browsers, diagnosing their connections and reloading the extension."""

from typing import Any

from tabwarden.contract.arguments import Args
from tabwarden.services.browsers import BrowserAdmin
from tabwarden.tools.table import tool


class InBrowser(Args):
    browser: str | None = None


@tool(read_only=True)
async def list_browsers(admin: BrowserAdmin, args: Args) -> list[dict[str, Any]]:
    """List the browsers, and in a fleet their nodes, for safari_new_tab."""
    return admin.browsers()


@tool(core=True, read_only=True)
async def doctor(admin: BrowserAdmin, args: InBrowser) -> str:
    """Diagnose the link to the browser."""
    return "\n".join(map(str, await admin.examine(args.browser)))


@tool()
async def reload_extension(admin: BrowserAdmin, args: InBrowser) -> dict[str, Any]:
    """Update and reload the extension. Every agent's running calls are cut short."""
    return {"reloaded": True, "version": await admin.reload_extension(args.browser), "reconnected": True}
