"""Navigates a tab. This rotates the receipt, since the agent itself chose to leave the origin."""

from typing import Any

from tabwarden.contract import tabs
from tabwarden.core import Access, Origin, Rights, Verdict, safe_url
from tabwarden.errors import TabwardenError
from tabwarden.guard import refusals
from tabwarden.guard.asking import obtain_access, seek_consent_for_arrival
from tabwarden.guard.call import Effect
from tabwarden.guard.document import Document
from tabwarden.guard.gate import Grant
from tabwarden.guard.landing import settle, with_arrival
from tabwarden.guard.pages import Reader, TabService
from tabwarden.guard.urls import require_url_allowed, target_url

NO_RECEIPT = {"rights", "unbindable", "expired", "revoked"}
"""After these refusals, the navigation succeeds, but returns no new receipt."""


class Navigator(TabService):
    """Navigates a tab. That is part of reading a site, so read-only sites allow it."""

    effect = Effect.ACT
    right = "navigate"

    async def go(self, given: str, timeout: float) -> dict[str, Any]:
        document, url = self._document, target_url(given)
        if document.grant.claims.check(Origin.parse(url)) is not Verdict.MATCH:
            self._call.scope.target = Origin.parse(url)
            document.grant.require(Rights.ROTATE)
        await require_url_allowed(self._call, url, document.grant)
        return await self._landed(await document.send(tabs.GO, tabs.Go(url=url), timeout))

    async def step(self, delta: int) -> dict[str, Any]:
        document, step = self._document, tabs.Step(delta=delta)
        if not document.grant.claims.rights & Rights.ROTATE and not await self._stays_on_origin(step):
            raise refusals.may_leave_origin()
        arrival = await document.send(tabs.STEP, step)
        if arrival["outcome"] == "stayed" and "status" not in arrival:
            direction = "back" if delta < 0 else "forward"
            raise TabwardenError(f"The tab did not move: its history has no page to go {direction} to.")
        return await self._landed(arrival)

    async def _stays_on_origin(self, step: tabs.Step) -> bool:
        return not self._document.grant.claims.blank and await self._document.send(tabs.STAYS_ON_ORIGIN, step)

    async def reload(self, *, hard: bool) -> dict[str, Any]:
        document = self._document
        if document.grant.policy.decide(document.origin) is Access.ALLOW:
            acting = Document(self._call, document.grant, "act")
            return await self._landed(await acting.send(tabs.RELOAD, tabs.Reload(hard=hard)))
        # The browser doesn't tell whether a form's POST brought this page, and its own reload would send that again.
        self.note("The site is read-only, so its URL was loaded anew, and no form was sent again.")
        url = document.tab.url or "about:blank"
        arrival = await document.send(tabs.GO, tabs.Go(url=url.partition("#")[0]))
        # With a fragment, the browser would only have scrolled.
        if "#" in url and arrival["outcome"] == "arrived" and document.tab.url == url.partition("#")[0]:
            arrival = await document.send(tabs.GO, tabs.Go(url=url))
        return await self._landed(arrival)

    def reader(self) -> Reader | None:
        """Returns a reader for the page that the tab has landed on, or None for a blank page."""
        grant = self._document.grant
        grant.require_origin()
        return None if grant.claims.blank else Reader(Document(self._call, grant, "read"))

    async def _landed(self, arrival: tabs.Arrival) -> dict[str, Any]:
        call, document, tab = self._call, self._document, self._document.tab
        grant = document.grant

        def follow() -> Grant:
            return grant if grant.verdict is Verdict.MATCH else call.guard.gate.rotate(call.session, grant)

        landing = await settle(call, grant, arrival, call.scope.target or document.top_origin, issue=follow)
        arrival, result = landing.arrival, {"title": tab.title, "url": tab.url or ""}
        if landing.refusal:
            if landing.refusal.check not in NO_RECEIPT:
                raise landing.refusal
            # Without a receipt for the page, its query and its title are not this agent's to see.
            result = {"url": safe_url(tab.url)}
            call.note(str(landing.refusal))
        elif landing.grant and landing.grant is not grant:
            document.grant, document.top_origin = landing.grant, tab.origin
            call.use(landing.grant)
            result["receipt"] = landing.grant.receipt
        if tab.origin.bindable:  # A receipt from before the policy, or from another session, still matches there.
            await obtain_access(call, document.grant, tab.origin, Access.READ_ONLY)
        if tab.origin.kind == "unreported":
            call.note("The browser reports no URL for this tab: it is blank, or the user must allow the site.")
        await seek_consent_for_arrival(call, document.grant, arrival)
        return with_arrival(result, arrival, document.grant)
