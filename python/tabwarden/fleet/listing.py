"""Results that speak of the whole fleet, or of a session's tabs in all of it. Nodes know only their own part."""

from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from tabwarden.fleet.messages import Done
from tabwarden.fleet.roster import Roster
from tabwarden.fleet.sessions import GatewaySession
from tabwarden.tools.results import Result, render
from tabwarden.tools.table import Tool


def tells_of_tabs(tool: Tool) -> bool:
    """Whether it takes or gives a tab's index."""
    return tool.group == "tabs" or tool.name == "safari_click_and_open_popup"


def _parsed(done: Done) -> object:
    with suppress(ValueError):
        return from_json(str(done.content[0]))
    return None


def renumber(done: Done, node: str, indexes: list[int]) -> Result:
    """Turns the node's index of a tab into the session's, and says where the tab is."""
    value = _parsed(done)
    if not isinstance(value, dict):
        return Result(done.content, done.is_error)
    for key in {"index", "tabIndex"} & value.keys():
        value[key] = dict(enumerate(indexes, 1)).get(value[key])
    return Result([render({**value, "node": node}), *done.content[1:]], done.is_error)


def merge_listings(session: GatewaySession, listings: dict[str, Done | str]) -> Result:
    """`listings` has each node's answer to `list_tabs`, or why there is none. Every tab keeps its index."""
    entries: dict[tuple[str, int], dict[str, Any]] = {}
    notes: list[str] = []
    for node, done in listings.items():
        if isinstance(done, str):
            notes.append(done)
        elif isinstance(listing := _parsed(done), list) and done.tabs is not None:
            entries |= {(node, tab): entry for tab, entry in zip(done.tabs, listing, strict=False)}
            notes += map(str, done.content[1:])
        else:
            notes.append(f"{node}: {done.content[0]}")
    merged = [
        {"index": index, **entries.get(tab, {"unreachable": True}), "node": tab[0]} | {"index": index}
        for index, tab in enumerate(session.tabs, 1)
    ]
    return Result([render(merged), *(["\n".join(notes)] if notes else [])])


def list_browsers(roster: Roster) -> Result:
    """One entry for each browser, as on one machine, and for each node that has none."""
    entries = []
    for node in roster.describe():
        for browser in node.pop("browsers") or [{}]:
            connected = bool(browser.pop("ready", False)) and node["state"] != "down"
            entries.append({**browser, "connected": connected, **node})
    return Result([render(entries)])
