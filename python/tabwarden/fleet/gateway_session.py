"""One client's session in a fleet: each of its calls goes to the node that its receipt names."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from tabwarden.consent.questions import client_form
from tabwarden.contract.arguments import Args
from tabwarden.contract.events import Note
from tabwarden.core import InvalidReceipt, receipt_node
from tabwarden.errors import Refusal, TabwardenError, pasteable
from tabwarden.files.local import Files
from tabwarden.fleet import messages
from tabwarden.fleet.identities import choose_for, nothing_holds
from tabwarden.fleet.messages import Offer
from tabwarden.fleet.roster import Member, Needs, Roster
from tabwarden.fleet.sender import NothingDone, Sender
from tabwarden.guard import refusals
from tabwarden.guard.call import Effect, ListedTab, Place
from tabwarden.hub.sessions import Cursor
from tabwarden.names import SESSION, SHARED, identity_name
from tabwarden.runtime.audit import Entry
from tabwarden.runtime.metrics import Metrics
from tabwarden.runtime.request import Request
from tabwarden.tools.families.tabs import NewTab, list_tabs
from tabwarden.tools.families.upkeep import list_browsers
from tabwarden.tools.results import Outcome
from tabwarden.tools.table import TOOLS
from tabwarden.traces.tracer import Tracer


@dataclass(eq=False)
class GatewaySession:
    """The dispatcher's executor for a fleet. A call that brings a receipt needs nothing that is remembered here."""

    sender: Sender
    metrics: Metrics
    about: messages.SessionInfo
    files: Files
    browser: str | None
    identity: str | None = None
    tracer: Tracer | None = None
    current: Cursor = field(default_factory=Cursor)
    nodes: set[str] = field(default_factory=set)
    """Those that have served it, and are told that it is still there."""
    tabs: list[tuple[str, int]] = field(default_factory=list)
    """Node and id of its tabs, in the order of their indexes."""
    throw_away_node: str | None = None
    """The node that has its identity "session"."""

    def cursor(self) -> Cursor:
        return Cursor() if self.about.stateless else self.current

    @contextmanager
    def watching(self, request: Request) -> Iterator[None]:
        """Each node audits and masks what runs there."""
        entry = Entry(request.tool.name, request.scope)
        try:
            yield
            entry.end(request.outcome.failure)
        finally:
            self.metrics.record(entry)

    async def execute(self, request: Request, place: Place, args: Args) -> None:
        if isinstance(args, NewTab):
            await self._place(request, self._needs_of(args))
        elif request.tool.handler is list_tabs:
            await self._list_tabs(request)
        elif request.tool.handler is list_browsers:
            await self.sender.gather()
            request.outcome.value = _list_browsers(self.sender.roster, self.about.token)
        elif isinstance(place, ListedTab) and place.index is not None:
            await self._send_by_index(request, place.named_receipt, place.index)
        elif place.named_receipt:
            await self._send_named(request, await self._node_of(place.named_receipt), place.named_receipt)
        elif request.tool.effect is Effect.NONE:
            await self._send_anywhere(request, getattr(args, "browser", None))
        else:
            await self._send_to_current(request)

    def _needs_of(self, args: NewTab) -> Needs:
        identity = identity_name(args.identity or self.identity or SHARED)
        named = None if identity == SHARED else identity
        return Needs(args.node, args.labels, args.browser or self.browser, named, self.about.token)

    def _choose(self, needs: Needs, avoid: set[str]) -> tuple[Member, list[Offer]] | None:
        roster = self.sender.roster
        if not needs.identity:
            return roster.choose(needs, avoid)
        if needs.identity != SESSION:
            return choose_for(roster, needs, needs.identity, avoid)
        if self.about.stateless:  # Each of its tabs has a jar of its own.
            return choose_for(roster, needs, secrets.token_hex(8), avoid)
        return choose_for(roster, needs, self.about.session, avoid, self.throw_away_node)

    def _note_throw_away_node(self, request: Request, node: str) -> None:
        if self.throw_away_node not in (None, node) and not self.about.stateless:
            text = f'This tab is on {node}, so it lacks the logins that "session" has on {self.throw_away_node}.'
            request.outcome.events.append(Note(text=text))
        self.throw_away_node = node

    async def _send_anywhere(self, request: Request, browser: str | None) -> None:
        """It concerns no tab, so a dead node is no reason to refuse it."""
        receipt = request.cursor.receipt
        if (member := self._holder_of(receipt)) and not (member.trouble or browser):
            self._finish(request, member, await self._call(request, member, current=receipt), receipt)
        else:
            await self._place(request, Needs(browser=browser or self.browser))

    async def _send_to_current(self, request: Request) -> None:
        if not request.cursor.receipt and request.tool.opens_tab and not (self.tabs or self.about.stateless):
            opening = replace(request, tool=TOOLS["safari_new_tab"], arguments={})
            await self._place(opening, self._needs_of(NewTab()))
            if request.outcome.failure:
                return
        if not (receipt := request.cursor.receipt):
            raise refusals.no_current_tab(stateless=self.about.stateless, has_tabs=bool(self.tabs))
        member = await self._node_of(receipt)
        self._finish(request, member, await self._call(request, member, current=receipt), receipt)

    async def _send_by_index(self, request: Request, named: str | None, index: int) -> None:
        node, tab = self.tabs[index - 1] if 1 <= index <= len(self.tabs) else (None, None)
        if named:
            member = await self._node_of(named)
            request.arguments = {**request.arguments, "index": -1}  # Which matches no tab.
            await self._send_named(request, member, named, tab if node == member.name else None)
        elif holder := self.sender.roster.members.get(node or ""):
            self._finish(request, holder, await self._call(request, holder, tab=tab), None)
        else:
            raise refusals.no_such_index(index)

    async def _send_named(self, request: Request, member: Member, named: str, tab: int | None = None) -> None:
        """The tab is current from the start, so that it is the one looked at after an unknown outcome."""
        cursor, before = request.cursor, request.cursor.receipt
        if request.tool.effect is not Effect.LOCATE:
            cursor.receipt = named
        done = await self._call(request, member, tab=tab)
        if cursor.receipt == named and not done.used:
            cursor.receipt = before  # A receipt that is refused changes no state.
        self._finish(request, member, done, named)

    def _holder_of(self, receipt: str | None) -> Member | None:
        with suppress(InvalidReceipt):
            return self.sender.roster.numbered(receipt_node(receipt or ""))
        return None

    async def _node_of(self, receipt: str) -> Member:
        try:
            number = receipt_node(receipt)
        except InvalidReceipt as error:
            raise refusals.not_authentic(error) from None
        roster = self.sender.roster
        if number:
            await self.sender.find(lambda: (found := roster.numbered(number)) and not found.trouble)
        if not (member := roster.numbered(number)):
            cause = "its node is not in the fleet now" if number else "it was not issued in a fleet"
            reason = f"this extension has no record of that receipt: {cause}. safari_list_browsers shows the nodes."
            raise Refusal("no node", reason, f"Open a tab: {pasteable('new_tab')}")
        return member

    async def _call(
        self, request: Request, member: Member, *, current: str | None = None, tab: int | None = None
    ) -> messages.Done:
        tool = request.tool
        self.nodes.add(member.name)
        if tool.handler is not list_tabs:
            request.node = member.name
        call = messages.Call(
            instance=member.about.instance,
            caller=self.about,
            tool=tool.name if tool.name in TOOLS else tool.actions[0],
            arguments=request.arguments,
            current=current,
            tab=tab,
            is_placed=tool.model is NewTab,
            wants_tabs=tool.has_indexes,
            takes_forms=client_form.get() is not None,
            agent=request.agent,
            wants_report=bool(self.tracer),
            wants_pictures=bool(self.tracer and self.tracer.pictures),
        )
        return await self.sender.call(member, call, self.files, request.progress)

    def _finish(self, request: Request, member: Member, done: messages.Done, sent: str | None) -> None:
        tool, outcome, theirs = request.tool, request.outcome, done.outcome
        # A slow call does not take the place back from a tab that was used since it started.
        if done.used and (request.cursor.receipt == sent or tool.effect is Effect.LOCATE or tool.has_indexes):
            request.cursor.move(done.used)
        outcome.value, outcome.images, outcome.failure = theirs.value, theirs.images, theirs.failure
        outcome.events += theirs.events
        request.report = done.report
        if done.tabs is not None:
            indexes = dict(enumerate(self._learn_tabs(member.name, done.tabs), 1))
            if isinstance(value := outcome.value, dict):
                # The node's index of a tab becomes the session's.
                value |= {key: indexes.get(value[key]) for key in {"index", "tabIndex"} & value.keys()}
                value["node"] = member.name

    def _learn_tabs(self, node: str, ids: list[int]) -> list[int]:
        """Takes a node's word on the tabs there, and returns their indexes in the whole session."""
        theirs = dict.fromkeys((node, tab) for tab in ids)
        self.tabs = list(dict.fromkeys([*(tab for tab in self.tabs if tab[0] != node or tab in theirs), *theirs]))
        indexes = {tab: index for index, tab in enumerate(self.tabs, 1)}
        return [indexes[tab] for tab in theirs]

    async def _place(self, request: Request, needs: Needs) -> None:
        sender, opens = self.sender, request.tool.model is NewTab
        await sender.gather()
        refused: set[str] = set()
        while chosen := await sender.find(lambda: self._choose(needs, refused)):
            member, offers = chosen
            if "browser" in request.tool.model.model_fields:
                # Among several that fit, the node refuses to guess, as it does for a client of its own.
                browser = offers[0].name if len(offers) == 1 else needs.browser
                request.arguments = {**request.arguments, "browser": browser, "node": None, "labels": None}
            if needs.identity:
                request.arguments = {**request.arguments, "identity": needs.identity}
            if needs.identity == SESSION:
                self._note_throw_away_node(request, member.name)
            member.load, member.opening = member.load + opens, member.opening + opens
            try:
                with suppress(NothingDone):
                    return self._finish(request, member, await self._call(request, member), request.cursor.receipt)
                refused.add(member.name)
            finally:
                member.opening -= opens
        raise nothing_holds(sender.roster, needs) if needs.identity else sender.roster.nothing_fits(needs)

    async def _list_tabs(self, request: Request) -> None:
        """Nodes know only their own part. Every tab keeps its index."""
        if self.about.stateless:
            return await self._place(request, Needs())  # None are listed, and any node says why.
        await self.sender.gather()
        entries: dict[tuple[str, int], dict[str, Any]] = {}
        asked = [member for name in sorted(self.nodes) if (member := self.sender.roster.members.get(name))]
        await asyncio.gather(*(self._list_on(member, request, entries) for member in asked))
        request.outcome.value = [
            {"index": index, **entries.get(tab, {"unreachable": True}), "node": tab[0]} | {"index": index}
            for index, tab in enumerate(self.tabs, 1)
        ]
        return None

    async def _list_on(self, member: Member, request: Request, entries: dict[tuple[str, int], dict[str, Any]]) -> None:
        name, current, theirs = member.name, request.cursor.receipt, Outcome()
        try:
            await self.sender.find(lambda: not member.trouble)
            # Only its own node may see a receipt.
            done = await self._call(request, member, current=current if self._holder_of(current) is member else None)
        except TabwardenError as error:
            if any(node == name for node, _ in self.tabs):
                theirs.events.append(Note(text=str(error)))
        else:
            theirs = done.outcome
            self._learn_tabs(name, done.tabs or [])
            if theirs.failure:
                theirs.events.append(Note(text=f"{name}: {theirs.failure.message}"))
            else:
                entries |= {(name, tab): entry for tab, entry in zip(done.tabs or [], theirs.value, strict=False)}
        request.outcome.events += theirs.events


def _list_browsers(roster: Roster, token: str | None) -> list[dict[str, Any]]:
    """One entry for each browser, as on one machine, and for each node that has none."""
    entries = []
    for node in roster.describe():
        for browser in node.pop("browsers") or [{}]:
            connected = bool(browser.pop("ready", False)) and node["state"] != "down"
            if token and "identities" in browser:  # A token sees its own alone.
                own = [key.partition("~")[0] for key in browser["identities"] if key.partition("~")[2] == token]
                browser["identities"] = [name for name in own if name != SHARED]
            entries.append({**browser, "connected": connected, **node})
    return entries
