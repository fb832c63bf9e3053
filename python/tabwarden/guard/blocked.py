"""What becomes of the requests that the fence has blocked: a mention, and for a page, a question."""

from contextlib import suppress

from tabwarden.contract.events import Fenced
from tabwarden.contract.fence import RESUME
from tabwarden.contract.tabs import Arrival
from tabwarden.core import Origin, Rights
from tabwarden.errors import Refusal
from tabwarden.guard.call import Call
from tabwarden.guard.consent import seek_consent
from tabwarden.guard.fences import MAX_BLOCKED, add_blocked
from tabwarden.guard.gate import Grant
from tabwarden.guard.tabs import Tab

MAX_HOPS = 10


def blocked_origin(call: Call, tab: Tab, arrival: Arrival) -> Origin | None:
    """Where a load that has failed was going, if the fence stopped it."""
    blocked = call.hub.browsers.fences.blocked.get(tab, {}) if arrival["outcome"] == "failed" else {}
    return next((Origin.parse(name) for name in reversed(blocked) if blocked[name]), None)


async def pass_fence(call: Call, holding: Grant, arrival: Arrival, came_from: Origin) -> Arrival:
    """Where a load was blocked on its way to a site that the person may open, asks them, and goes on with it."""
    hub, tab, fences = call.hub, holding.tab, call.hub.browsers.fences
    for _hop in range(MAX_HOPS):
        if not (origin := blocked_origin(call, tab, arrival)):
            break
        if may_go := holding.claims.rights & Rights.ROTATE:
            await seek_consent(call, origin, came_from, holding=holding)
        if not may_go or call.session.policy.denies(origin):
            return {**arrival, "error": f"the fence blocked {origin}"}
        await fences.enclose(call.session, await hub.browsers.link(tab.browser), tab, hub.is_present)
        fences.blocked.get(tab, {}).pop(origin.serialized or "", None)
        if not (resumed := await hub.control(tab, RESUME)):
            return {**arrival, "error": f"the fence blocked a form for {origin}, which is open now. Send it again"}
        arrival, came_from = resumed, origin
    return arrival


def mention_blocked(call: Call, tab: Tab, holding: Grant) -> None:
    """A page that was blocked while no call waited for it becomes a question now."""
    own = call.inbox(holding, tab)
    for origin, is_page in call.hub.browsers.fences.blocked.pop(tab, {}).items():
        for inbox in tab.inboxes:
            add_blocked(inbox.blocked, origin, is_page)
    if not (blocked := own.blocked):
        return
    own.blocked = {}
    names, asked = list(blocked)[1 - MAX_BLOCKED :], []
    for name, is_page in blocked.items():
        with suppress(Refusal):  # No more questions are taken, or the policy is broken. It is mentioned all the same.
            may_go = is_page and holding.claims.rights & Rights.ROTATE
            if may_go and call.hub.approvals.ask(call.session, Origin.parse(name), holding.tab.granted):
                asked.append(name)
    opened = [name for name in names if not call.session.policy.denies(Origin.parse(name))]
    call.events.append(Fenced(origins=names, has_more=len(blocked) > len(names), asked=asked, open_now=opened))
