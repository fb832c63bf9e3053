"""Handing an agent the tabs that its page has opened."""

from contextlib import suppress

from tabwarden.contract.events import Popup
from tabwarden.contract.tabs import POPUP_ARRIVAL
from tabwarden.core import Rights, Verdict
from tabwarden.errors import BrowserError, Refusal, TabwardenError, pasteable
from tabwarden.guard.blocked import mention_blocked, pass_fence
from tabwarden.guard.call import Call
from tabwarden.guard.consent import seek_consent
from tabwarden.guard.gate import Grant
from tabwarden.guard.opening import make_room
from tabwarden.guard.tabs import Tab


async def take_popups(call: Call, opener: Grant) -> list[Grant]:
    """Receipts for the popups that this caller has not been told of. This reply mentions them all."""
    grants = []
    if unread := call.inbox(opener).popups:
        await call.hub.close_surplus_popups(opener.tab.owner)
    while unread and opener.claims.rights & Rights.ACT:
        if not (popup := call.hub.tabs.get(unread[0])):
            del unread[0]
        elif grant := await take_popup(call, opener, popup):
            grants.append(grant)
    return grants


async def take_popup(call: Call, opener: Grant, popup: Tab) -> Grant | None:
    hub = call.hub
    unread = call.inbox(opener).popups
    if is_news := popup.id in unread:
        unread.remove(popup.id)
    popup.owner = popup.owner or call.session.id
    try:
        arrival = await hub.control(popup, POPUP_ARRIVAL) or {"outcome": "arrived"}
        if hub.tabs.get(popup.id) is None:
            return None
        if is_news:
            await _keep_to_cap(call, popup)
        if arrival["outcome"] == "failed" and opener.claims.rights & Rights.ROTATE:
            with suppress(Refusal):  # The question stays open, and the reply says so.
                arrival = await pass_fence(call, hub.gate.owners_grant(popup), arrival, opener.tab.origin)
        grant = await _issue(call, opener, popup)
    except (Refusal, BrowserError) as error:
        call.events.append(Popup(url=popup.safe_url, refusal=str(error)))
        return None
    finally:
        mention_blocked(call, popup, opener)
    is_loading = arrival["outcome"] == "pending" or arrival.get("loading", False)
    call.events.append(Popup(url=popup.safe_url, loading=is_loading, error=arrival.get("error"), receipt=grant.receipt))
    return grant


async def _keep_to_cap(call: Call, popup: Tab) -> None:
    """Closes the popup itself where no tab of the caller's can make room, unless the user is logging in there."""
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
        if not await hub.holds_work(popup, if_no_answer=False):
            await hub.close_tab(popup, "evicted")
            raise


async def _issue(call: Call, opener: Grant, popup: Tab) -> Grant:
    hub = call.hub
    is_owner = popup.owner == call.session.id and not opener.is_delegated
    try:
        if opener.claims.check(popup.origin) is not Verdict.MATCH:
            opener.require(Rights.ROTATE)
        while call.session.policy.must_ask(popup.origin):
            await seek_consent(call, popup.origin, opener.tab.origin, holding=hub.gate.owners_grant(popup))
        # The user's tab is not the agent's to close, but a popup of it is.
        return hub.gate.issue(call.session, popup, like=None if is_owner and opener.tab.shared else opener)
    except Refusal as refusal:
        if refusal.check == "ended":
            raise
        if is_owner:
            receipt = hub.gate.owners_grant(popup).receipt
            way_out = f"To close it: {pasteable('close_tab', receipt=receipt)}"
            if refusal.check == "unanswered":
                way_out = f"Tell them, and then call: {pasteable('get_receipt', receipt=receipt)} {way_out}"
        else:
            # The receipt that closes it carries more rights than this caller has.
            await hub.close_tab(popup, "closed")
            way_out = "It was closed."
        raise Refusal(refusal.check, refusal.reason, way_out) from None
