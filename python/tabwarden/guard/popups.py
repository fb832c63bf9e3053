"""Gives an agent receipts for the popups that its page has opened."""

from functools import partial

from tabwarden.contract.events import Popup
from tabwarden.contract.tabs import POPUP_ARRIVAL, Arrival
from tabwarden.core import Rights
from tabwarden.errors import BrowserError, Refusal, TabwardenError, pasteable
from tabwarden.guard.call import Call
from tabwarden.guard.gate import Grant
from tabwarden.guard.landing import report_blocked, settle
from tabwarden.guard.tab_limits import make_room
from tabwarden.hub.tabs import Tab


async def take_popups(call: Call, opener: Grant) -> list[Grant]:
    """Issues receipts for the popups that this caller has not been told of, and reports each in the reply."""
    grants = []
    if unread := call.inbox(opener).popups:
        await call.guard.cleanup.close_surplus_popups(opener.tab.owner)
    while unread and opener.claims.rights & Rights.ACT:
        if not (popup := call.hub.tabs.get(unread[0])):
            del unread[0]
        elif grant := await take_popup(call, opener, popup):
            grants.append(grant)
    return grants


async def take_popup(call: Call, opener: Grant, popup: Tab) -> Grant | None:
    hub = call.hub
    unread = call.inbox(opener).popups
    if is_unread := popup.id in unread:
        unread.remove(popup.id)
    popup.owner = popup.owner or call.session.id
    try:
        arrival = await hub.control(popup, POPUP_ARRIVAL) or {"outcome": "arrived"}
        if hub.tabs.get(popup.id) is None:
            return None
        if is_unread:
            await _enforce_tab_cap(call, popup)
        grant, arrival = await _settle(call, opener, popup, arrival)
    except (Refusal, BrowserError) as error:
        call.events.append(Popup(url=popup.safe_url, refusal=str(error)))
        return None
    finally:
        report_blocked(call, popup, opener)
    is_loading = arrival["outcome"] == "pending" or arrival.get("loading", False)
    call.events.append(Popup(url=popup.safe_url, loading=is_loading, error=arrival.get("error"), receipt=grant.receipt))
    return grant


async def _enforce_tab_cap(call: Call, popup: Tab) -> None:
    """Makes room for a popup. If no tab can close, closes the popup, unless it has unsaved work."""
    hub, session = call.hub, call.session
    try:
        async with session.opening:
            if popup.owner == session.id:
                eviction = await make_room(call, newcomer=popup)
                if eviction:
                    call.note(f"{eviction['note']} evictedTab: {eviction['evictedTab']['safeUrl']}")
            elif len(hub.tabs.owned_by(popup.owner or "")) > session.max_tabs:
                raise Refusal("tab cap", "the tab's owner is at its tab cap. Ask it to close a tab.")
    except TabwardenError:
        if not await hub.has_unsaved_work(popup, if_no_answer=False):
            await hub.close_tab(popup, "evicted")
            raise


async def _settle(call: Call, opener: Grant, popup: Tab, arrival: Arrival) -> tuple[Grant, Arrival]:
    hub = call.hub
    is_owner = popup.owner == call.session.id and not opener.is_delegated
    # An agent may not close a shared tab, but it may close that tab's popups.
    issue = partial(call.guard.gate.issue, call.session, popup, like=None if is_owner and opener.tab.shared else opener)
    landing = await settle(call, opener, arrival, opener.tab.origin, new_tab=popup, issue=issue)
    try:
        return landing.receipt(), landing.arrival
    except Refusal as refusal:
        if refusal.check == "ended":
            raise
        if is_owner:
            receipt = call.guard.gate.owners_grant(popup).receipt
            way_out = f"To close it: {pasteable('close_tab', receipt=receipt)}"
            if refusal.check == "unanswered":
                way_out = f"Tell them, and then call: {pasteable('get_receipt', receipt=receipt)} {way_out}"
        else:
            # The receipt that closes the popup carries more rights than this caller has.
            await hub.close_tab(popup, "closed")
            way_out = "It was closed."
        raise Refusal(refusal.check, refusal.reason, way_out) from None
