"""The guard around a handler: receipt, turn, origin, policy and frame, and only then the tool."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from tabwarden.contract.arguments import Args
from tabwarden.core import Rights, Verdict
from tabwarden.errors import TabwardenError
from tabwarden.guard import refusals
from tabwarden.guard.blocked import mention_blocked
from tabwarden.guard.call import Call, Effect, InFrame, ListedTab, Service
from tabwarden.guard.consent import obtain_access, require_not_with_person
from tabwarden.guard.document import Document
from tabwarden.guard.frames import enter_frame, require_access_to_frames
from tabwarden.guard.gate import Grant
from tabwarden.guard.inboxes import Inbox
from tabwarden.guard.opening import open_tab
from tabwarden.guard.pages import Reader, TabService
from tabwarden.guard.popups import take_popups
from tabwarden.guard.secrets import fill_in_secrets
from tabwarden.guard.users_tabs import adopt
from tabwarden.state.identities import SHARED

MAX_CALLS_ON_TAB = 128

Handler = Callable[[Any, Any], Awaitable[object]]


@dataclass(frozen=True, eq=False)
class Guarded:
    """A handler, and what the guard must know of it."""

    handler: Handler
    service: type[Service]
    opens_tab: bool
    spans_frames: bool
    takes_news: ClassVar[bool] = True
    """Whether its reply tells of the tab's popups and events, which no later reply to this caller then does."""

    async def run(self, call: Call, args: Args) -> object:
        service = self.service
        if not issubclass(service, TabService):
            return await self.handler(service(call), args)
        grant, was_implied = await self._find_grant(call)
        call.touched.tab = grant.tab
        call.touched.origin, call.touched.delegated = grant.tab.origin, grant.is_delegated
        if grant.tab.identity:
            call.hub.identities.note_use(grant.tab, call.note)
        if service.effect is Effect.LOCATE:
            # No turn is waited for: these are the ways out of a tab that hangs.
            return await self.handler(service(Document(call, grant, service.right)), args)
        grant.require(Rights.READ if service.effect is Effect.READ else Rights.ACT)
        tab = grant.tab
        require_not_with_person(call, grant)
        if tab.queued >= MAX_CALLS_ON_TAB:
            raise refusals.too_many_calls(MAX_CALLS_ON_TAB, "this tab")
        call.use(grant)
        tab.queued += 1
        try:
            async with tab.turn:
                if call.session.require_reader:
                    await call.session.require_reader()
                # While it waited, the tab may have closed, or the receipt been rotated, revoked or outlived.
                grant = call.authenticate(grant.receipt, was_implied=was_implied)
                require_not_with_person(call, grant)
                # What we know of a tab is current only once its browser is connected.
                if tab.browser not in call.hub.browsers.links or grant.verdict is not Verdict.MATCH:
                    await Document(call, grant, "none").locate()
                    grant.require_origin()
                return await self._run_in_turn(service, Document(call, grant, service.right), args)
        finally:
            tab.queued -= 1
            if self.takes_news:
                mention_blocked(call, tab, grant)

    async def _run_in_turn(self, service: type[TabService], document: Document, args: Args) -> object:
        call, grant, place = document.call, document.grant, document.call.place
        call.touched.origin = document.origin
        grant.policy.require_identity(grant.tab.identity_name or SHARED)
        if issubclass(service, Reader) and grant.claims.blank:
            raise refusals.blank(grant.receipt)
        if not self.opens_tab:  # Such a tool may leave any site: its target is what counts.
            await obtain_access(call, grant, document.origin, service.access)
        inboxes = grant.tab.inboxes
        inbox = inboxes.running = call.inbox(grant) if self.takes_news else Inbox()
        if service.effect is Effect.ACT:
            inboxes.last_actor = inbox
        try:
            if self.spans_frames:
                await require_access_to_frames(document, service.access)
            if isinstance(place, InFrame) and place.frame is not None:
                await enter_frame(document, place.frame, args)
                call.touched.frame = document.origin
                await obtain_access(call, grant, document.origin, service.access)
            await fill_in_secrets(document, args)
            result = await self.handler(service(document), args)
            if self.spans_frames and service.effect is Effect.READ:
                await require_access_to_frames(document, service.access)
        except TabwardenError:
            if self.takes_news:
                await take_popups(call, document.grant)
            raise
        else:
            if call.hub.tabs.was_taken_back(grant.tab):
                call.note("The user took the tab back meanwhile, so its receipts have ended.")
            if self.takes_news:
                await take_popups(call, document.grant)
            return result
        finally:
            inboxes.running, events = None, inbox.take_events()
            if self.takes_news and not (self.opens_tab and grant.policy.denies(document.top_origin)):
                call.events.extend(map(document.grant.screen, events))

    async def _find_grant(self, call: Call) -> tuple[Grant, bool]:
        hub, session, place = call.hub, call.session, call.place
        named = place.named_receipt
        if not named and isinstance(place, ListedTab) and place.index is not None:
            named = await self._receipt_at(call, place.index)
        receipt = named or call.cursor.receipt
        if receipt is None:
            has_tabs = bool(hub.tabs.owned_by(session.id))
            if self.opens_tab and not (session.has_had_tab or session.stateless or has_tabs):
                return (await open_tab(call, "about:blank")).grant, True
            raise refusals.no_current_tab(stateless=session.stateless, has_tabs=has_tabs)
        await hub.await_tab_of(receipt, call.timeout_s)
        grant = call.authenticate(receipt, was_implied=not named)
        tab = grant.tab
        if tab.owner != session.id and grant.is_as_good_as_the_owners and not hub.is_present(tab.owner):
            tab.owner = session.id  # A client that has restarted takes its tabs up again.
            hub.tabs.save()
        return grant, not named

    async def _receipt_at(self, call: Call, index: int) -> str:
        tabs = call.hub.listed_tabs(call.session)
        if 1 <= index <= len(tabs):
            return call.hub.gate.owners_grant(tabs[index - 1]).receipt
        # Switching to a tab of the user's takes hold of it. Closing it, or rotating, does not.
        if self.service.effect is Effect.READ and index in call.session.users_tabs:
            return await adopt(call, index)
        raise refusals.no_such_index(index)
