"""Limits the tabs of a session, a token and the hub. At its cap, a session's least recently used tab closes."""

import time
from typing import Any

from tabwarden.errors import Refusal, pasteable
from tabwarden.guard import refusals
from tabwarden.guard.call import Call
from tabwarden.hub.hub import Hub
from tabwarden.hub.tabs import Tab

MAX_TABS_OF_HUB = 1024
MAX_TABS_OF_TOKEN = 512
STATELESS_IDLE_S = 60


def require_room_in_hub(hub: Hub, token: str | None) -> None:
    """Enforces the limits of the hub and of a token, whose holder can start any number of sessions."""
    advice = f"Close one: {pasteable('list_tabs')}"
    if len(hub.tabs) >= MAX_TABS_OF_HUB:
        raise Refusal("tab cap", f"the hub holds {MAX_TABS_OF_HUB} tabs, which is its limit. {advice}")
    if token and len(hub.tabs) >= MAX_TABS_OF_TOKEN:
        owners = {session.id for session in hub.sessions.values() if session.token == token}
        if sum(tab.owner in owners for tab in hub.tabs.all()) >= MAX_TABS_OF_TOKEN:
            raise Refusal("tab cap", f"this token holds {MAX_TABS_OF_TOKEN} tabs, which is its limit. {advice}")


async def make_room(call: Call, newcomer: Tab | None = None) -> dict[str, Any]:
    """Keeps the session within its cap for one more tab, or for a popup that is open already."""
    hub, cap = call.hub, call.session.max_tabs
    tabs = [tab for tab in hub.tabs.owned_by(call.session.id) if not tab.shared and tab is not newcomer]
    if len(tabs) < cap:
        return {}
    idle = [tab for tab in tabs if not (newcomer and tab.id == newcomer.opener)]
    if call.session.stateless:  # The tabs may belong to other agents that are between two calls.
        idle = [tab for tab in idle if time.monotonic() - tab.last_used >= STATELESS_IDLE_S]
    for tab in sorted(idle, key=lambda tab: (not tab.is_unused_popup, tab.last_used)):
        if await _evict(hub, tab):
            break
    else:
        raise refusals.nothing_to_evict(cap)
    evicted = {"receipt": call.guard.gate.owners_grant(tab).receipt, "safeUrl": tab.safe_url}
    if call.session.stateless:
        return {}
    return {
        "evictedTab": evicted,
        "note": f"Tab cap {cap}/session reached: closed the least recently used tab without unsent input.",
    }


async def _evict(hub: Hub, tab: Tab) -> bool:
    """Closes a tab unless it is busy or has unsaved work. A page that doesn't answer counts as having some."""
    if tab.queued or tab.lock.locked():
        return False
    async with tab.lock:
        if await hub.has_unsaved_work(tab, if_no_answer=True) or tab.queued:
            return False
        if hub.tabs.get(tab.id):
            await hub.close_tab(tab, "evicted")
    return True
