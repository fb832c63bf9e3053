"""Opening a tab for a session, within its cap, and the URLs that a tab may be sent to."""

import asyncio
import re
import time
from dataclasses import dataclass
from typing import Any

from tabwarden.contract.events import Challenge, Download
from tabwarden.contract.opening import OPEN, Open
from tabwarden.contract.tabs import Arrival, OwnershipCopy
from tabwarden.core import Access, Origin
from tabwarden.errors import BrowserError, PartialResult, Refusal, TabwardenError, outcome_unknown, pasteable
from tabwarden.guard import refusals
from tabwarden.guard.asking import current_tab, seek_consent, seek_consent_for_arrival
from tabwarden.guard.call import Call
from tabwarden.guard.gate import Grant
from tabwarden.guard.landing import blocked_origin, mention_blocked, settle
from tabwarden.guard.local_addresses import require_not_local
from tabwarden.guard.plugins import TabLocation
from tabwarden.hub.hub import Hub
from tabwarden.hub.tabs import Tab
from tabwarden.names import SHARED, identity_name

LOAD_S = 30.0
MAX_TABS_OF_HUB = 1024
MAX_TABS_OF_TOKEN = 512
STATELESS_IDLE_S = 60
MAX_URL_LENGTH = 2 * 1024 * 1024  # Chromium's own limit.

_HOST_AND_PORT = re.compile(r"[^:/?#]+:\d+([/?#]|$)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_LOOPBACK = re.compile(r"https://(([^:]+\.)?localhost|127(\.\d+){3}|\[::1\])(:\d+)?")


def target_url(given: str) -> str:
    """An http(s) URL or `about:blank`. A bare host gets `https://`, or on loopback `http://`."""
    url = given.strip()
    if len(url) > MAX_URL_LENGTH:
        raise TabwardenError(f"The URL is over the limit of {MAX_URL_LENGTH} characters.")
    if Origin.parse(url).kind == "blank":
        return "about:blank"
    is_path = url.startswith(("/", ".")) and not url.startswith("//")
    if not is_path and (_HOST_AND_PORT.match(url) or not _SCHEME.match(url)):
        bare = url.removeprefix("//")
        is_loopback = _LOOPBACK.fullmatch(Origin.parse(f"https://{bare}").serialized or "")
        url = f"{'http' if is_loopback else 'https'}://{bare}"
    if Origin.parse(url).kind != "web" or not url.lower().startswith("http"):
        raise TabwardenError(
            f"Tabwarden only opens http(s) URLs and about:blank, and {given[:100]!r} is neither. "
            "Give a whole URL, such as https://example.com/page."
        )
    return url


async def require_open_to(call: Call, url: str, leaving: Grant | None = None) -> None:
    """Refuses a target that the policy denies, or asks the person about it, before any request goes there."""
    origin = call.touched.target = Origin.parse(url)
    if call.session.policy.decide(origin) is not Access.DENY:
        await require_not_local(call.session.policy, origin)
        return
    tab = leaving.tab if leaving else current_tab(call)
    await seek_consent(call, origin, tab.origin if tab else None, holding=leaving)
    if call.session.policy.decide(origin) is Access.DENY:
        raise refusals.by_policy(call.session.policy, origin)
    await require_not_local(call.session.policy, origin)


@dataclass(frozen=True)
class Opened:
    grant: Grant
    arrival: Arrival
    eviction: dict[str, Any]


async def open_tab(call: Call, url: str, browser: str | None = None, identity: str | None = None) -> Opened:
    hub, session = call.hub, call.session
    identity = identity_name(identity or session.options.get("identity") or SHARED)
    session.policy.require_identity(identity)
    await require_open_to(call, url)
    name = (await hub.browsers.choose(session, browser, call.note)).name
    async with call.guard.identities.opened(session, name, identity, call.note) as location:
        opened = await _open_at(call, location, url)
    call.guard.identities.note_use(opened.grant.tab, call.note)
    return opened


async def _open_at(call: Call, location: TabLocation, url: str) -> Opened:
    hub, session, name = call.hub, call.session, location.link
    fence = await call.guard.fences.update(session, await hub.browsers.link(name))
    async with session.opening:
        eviction = await make_room(call)
        link = await hub.browsers.link(name)
        require_room_in_hub(hub, session.token)
        tab = hub.tabs.create(name, link.introduction.run, session.id, location.identity)
    backup = OwnershipCopy(ownership=tab.ownership, time=time.time())
    request = Open(id=tab.wire_id, url=url, container=location.container, backup=backup, fence=fence)
    try:
        async with tab.lock:
            arrival = await link.send(OPEN, request, LOAD_S)
    except BrowserError as error:
        if error.code in {"unknown", "timeout"}:
            raise outcome_unknown(f"{error} So: outcome unknown. See {pasteable('list_tabs')}") from None
        _require_not_taken_back(call, tab)
        hub.tabs.end(tab, "closed")
        hint = " The URL may be a download." if error.code == "closed" else ""
        raise TabwardenError(f"No tab is open: {error}{hint}") from None
    _require_not_taken_back(call, tab)
    grant, arrival = await _first_grant(call, tab, arrival, Origin.parse(url))
    call.use(grant)
    mention_blocked(call, tab, grant)
    await seek_consent_for_arrival(call, grant, arrival)
    return Opened(grant, arrival, eviction)


def _require_not_taken_back(call: Call, tab: Tab) -> None:
    if call.hub.tabs.was_taken_back(tab):
        raise TabwardenError("The tab opened, but the user took the tab back as it loaded. Ask them before you retry.")


async def _first_grant(call: Call, tab: Tab, arrival: Arrival, wanted: Origin) -> tuple[Grant, Arrival]:
    """Closes the tab if the URL has led to a site that the session may not use."""
    gate, policy = call.guard.gate, call.session.policy

    def issue() -> Grant:
        if tab.origin.bindable and policy.denies(tab.origin):
            raise refusals.by_policy(policy, tab.origin)
        return gate.issue(call.session, tab)

    try:
        landing = await settle(call, gate.owners_grant(tab), arrival, wanted, new_tab=tab, issue=issue)
        call.touched.origin = tab.origin
        if (blocked := blocked_origin(call, tab, landing.arrival)) and policy.denies_for_good(blocked):
            raise refusals.by_policy(policy, blocked)
        return landing.receipt(), landing.arrival
    except (Refusal, asyncio.CancelledError) as error:
        is_unbindable = isinstance(error, Refusal) and error.check == "unbindable"  # That refusal says how to close it.
        if call.hub.tabs.get(tab.id) and not is_unbindable:
            await call.hub.close_tab(tab, "closed")
        raise


def require_room_in_hub(hub: Hub, token: str | None) -> None:
    """A token's holder can start any number of sessions, each with its own cap."""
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
    if call.session.stateless:  # They may be other agents', who are between two calls.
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
    """Closes a tab unless it is busy or holds somebody's work. A page that doesn't answer may hold some."""
    if tab.queued or tab.lock.locked():
        return False
    async with tab.lock:
        if await hub.holds_work(tab, if_no_answer=True) or tab.queued:
            return False
        if hub.tabs.get(tab.id):
            await hub.close_tab(tab, "evicted")
    return True


def with_arrival(result: dict[str, Any], arrival: Arrival, grant: Grant) -> dict[str, Any]:
    """Adds what became of a load to a tool's result, and fails with that result if neither a page nor a file came."""
    if "status" in arrival:
        result = {**result, "status": arrival["status"]}
    if arrival["outcome"] == "arrived":
        return {**result, "loading": True} if arrival.get("loading") else result
    status = f" (HTTP {arrival['status']})" if "status" in arrival else ""
    reason = {
        "failed": f"The page did not load{status}: {arrival.get('error')}. Check the URL, or try safari_reload.",
        "stayed": f"No new page came{status}: the answer was empty, or the load was stopped.",
        "pending": "The server has not answered in time, and the tab is still waiting for it.",
    }[arrival["outcome"]]
    if "challenge" in arrival:
        challenge = Challenge.model_validate(arrival["challenge"])
        grant.require_sources([challenge.origin])
        reason = f"The page did not load. {challenge.explanation}"
    if "download" in arrival:
        download = Download.model_validate(arrival["download"])
        grant.require_sources(download.sources)
        if not download.error:
            return {**result, "download": download.name}
        reason = f'The download of "{download.name}" failed: {download.error}.'
    raise PartialResult(reason, {"error": reason, **result})
