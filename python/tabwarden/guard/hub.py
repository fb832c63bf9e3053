"""The hub's parts, and the life of its sessions."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from tabwarden.bridge.listener import Listener
from tabwarden.browsers.launch import Processes
from tabwarden.contract import tabs as commands
from tabwarden.contract.commands import Control, R
from tabwarden.contract.events import Note
from tabwarden.core import InvalidReceipt
from tabwarden.errors import BrowserError
from tabwarden.guard.approvals import Approvals
from tabwarden.guard.browsers import Browsers, isolated_name
from tabwarden.guard.gate import Gate
from tabwarden.guard.identities import Identities
from tabwarden.guard.ownership import OwnershipCopies
from tabwarden.guard.policy.rules import Policies
from tabwarden.guard.popup_questions import PopupQuestions
from tabwarden.guard.sessions import Session, relay_is_running
from tabwarden.guard.sharing import Sharing
from tabwarden.guard.tabs import Cause, Tab, Tabs
from tabwarden.guard.token_files import files_for
from tabwarden.guard.vault import Vault
from tabwarden.options import DEFAULT_MAX_TABS, ClientOptions, env_number
from tabwarden.state.keys import load_guard
from tabwarden.state.pairings import Pairings
from tabwarden.state.ref_numbers import RefNumbers

log = logging.getLogger(__name__)

COMMAND_S = 30.0
DEFAULT_GRACE_S = 60
PAUSE_S = 30 * 60
UNSENT_INPUT_S = 24 * 3600
"""How long a paired browser keeps an abandoned tab that has unsent input."""
TOO_MANY_POPUPS = Note(text="The page opened more popups than the tab cap has room for. The oldest were closed.")


class Hub:
    def __init__(self, home: Path, processes: Processes) -> None:
        self.home = home
        self.pairings = Pairings(home)
        self.tabs = Tabs(home)
        self.ref_numbers = RefNumbers(home)
        self.gate = Gate(load_guard(home), self.tabs)
        self.sessions: dict[str, Session] = {}
        self.browsers = Browsers(
            home, self.pairings, self.tabs, Sharing(self.tabs, self.gate), processes, self.sessions
        )
        self.ownership = OwnershipCopies(self.tabs, self.browsers)
        self.identities = Identities(home, self.pairings, self.browsers, self.tabs, self.keeps_tabs)
        self.listener = Listener(home, self.browsers.serve, self.browsers.note_wrong_version)
        self.awaited: set[str] = set()
        """Sessions of an earlier hub that may yet come back, and those that a fleet's gateways vouch for."""
        self.policies = Policies(home)
        self.approvals = Approvals(home, self.is_present)
        PopupQuestions(self.approvals, self.browsers)
        self.approvals.on_decision.append(lambda _decision: self.browsers.fences.update_all())
        self.vault = Vault(home, self.tabs)
        self.browsers.on_link.append(self.vault.learn_from)
        self.is_retiring = False
        self._grace_s = env_number("TABWARDEN_GRACE", DEFAULT_GRACE_S)
        self._deserted_since: dict[Tab, float] = {}
        self._pause_s = 0 if os.environ.get("TABWARDEN_GRACE") else PAUSE_S
        self._paused_until: dict[str | None, float] = {}

    def open_session(
        self, session_id: str, options: ClientOptions, *, stateless: bool = False, token: str | None = None
    ) -> Session:
        policy = self.policies.over(
            options.get("policy"), token, ask=options.get("ask", False), fence=options.get("fence", False)
        )
        policy.is_remote = options.get("remote", False)
        files = files_for(options, self.home, token, policy)
        session = Session(session_id, options, files, stateless, token, policy=policy)
        self.approvals.welcome(session)
        self.vault.welcome(options)
        self.sessions[session_id] = session
        if options.get("launch"):
            self.browsers.launch(session)
        return session

    async def close_session(self, session: Session) -> None:
        if self.sessions.get(session.id) is not session:
            return
        del self.sessions[session.id]
        self.approvals.part_with(session)
        if session.calls == 1:
            # Some clients open a session for each call, so this one's next may come after a long thought.
            self._paused_until[session.id] = time.monotonic() + self._pause_s
        if session.options.get("isolated") and "/" not in session.id and not self.is_retiring:
            await self.browsers.stop(isolated_name(session.id))

    def is_present(self, session_id: str | None) -> bool:
        if session_id is None:
            return False
        return session_id in self.sessions or session_id in self.awaited or relay_is_running(session_id)

    def keeps_tabs(self, session_id: str | None) -> bool:
        return time.monotonic() < self._paused_until.get(session_id, 0) or self.is_present(session_id)

    def listed_tabs(self, session: Session) -> list[Tab]:
        """None for stateless callers, who can't be told apart, and would get each other's receipts."""
        return [] if session.stateless else self.tabs.owned_by(session.id)

    async def await_tab_of(self, receipt: str, timeout_s: float | None) -> None:
        """After a restart, waits until the hub knows enough to judge the receipt."""
        with suppress(InvalidReceipt):  # The gate says what is wrong with it.
            await self.ownership.await_copy(self.gate.guard.verify(receipt).tab, timeout_s)

    async def holds_work(self, tab: Tab, *, if_no_answer: bool) -> bool:
        """Whether closing a tab would lose unsent input or a login, in the tab or in a popup that reports to it."""
        if self.tabs.is_with_person(tab):
            return True
        try:
            link = await self.browsers.link(tab.browser)
            asked = commands.FindWork(tab=tab.wire_id, has_acted=tab.has_acted)
            work = await link.send(commands.FIND_WORK, asked, COMMAND_S)
        except BrowserError as error:
            if error.code == "closed":
                return False
            raise
        if work == "found" or (work == "no answer" and if_no_answer):
            return True
        return any([await self.holds_work(popup, if_no_answer=if_no_answer) for popup in self.tabs.popups_of(tab)])

    async def control(self, tab: Tab, command: Control[commands.OnTab, R]) -> R:
        link = await self.browsers.link(tab.browser)
        return await link.send(command, commands.OnTab(tab=tab.wire_id), COMMAND_S)

    async def close_tab(self, tab: Tab, cause: Cause) -> None:
        await self.control(tab, commands.CLOSE)
        if cause != "closed":
            self.tabs.end(tab, cause)

    async def tidy(self) -> None:
        if not self.tabs.is_saved:
            self.tabs.save()
        owners = {tab.owner for tab in self.tabs.all() if tab.is_unused_popup}
        closing = self._close_abandoned_tabs(), *map(self.close_surplus_popups, owners)
        await asyncio.gather(self.ownership.store_changed(), *closing)

    async def close_surplus_popups(self, owner: str | None) -> None:
        """Keeps a page that opens many from passing its session's cap, or from pushing out the session's own tabs."""
        session = self.sessions.get(owner or "")
        tabs = [tab for tab in self.tabs.all() if tab.owner == owner and not tab.shared]
        unused = [tab for tab in tabs if tab.is_unused_popup and tab.browser in self.browsers.links]
        surplus = unused[: max(len(tabs) - (session.max_tabs if session else DEFAULT_MAX_TABS), 0)]
        if len(unused) < 2 or not surplus:  # A single one makes room, as a new tab does.
            return
        await asyncio.gather(*map(self._close_popup, surplus))

    async def _close_popup(self, popup: Tab) -> None:
        try:
            if await self.holds_work(popup, if_no_answer=False):
                popup.is_unused_popup = False
                return
            if opener := self.tabs.get(popup.opener or 0):
                for inbox in opener.inboxes:
                    if TOO_MANY_POPUPS not in inbox.events:
                        inbox.add(TOO_MANY_POPUPS)
            await self.close_tab(popup, "evicted")
        except BrowserError as error:
            log.warning("Could not close a surplus popup, and will try again: %s", error)

    async def _close_abandoned_tabs(self) -> None:
        """Closes tabs whose session has been gone, and which nobody has used, for the grace period."""
        now = time.monotonic()
        for tab in self.tabs.all():
            if until := self._paused_until.get(tab.owner):  # Each later call on the tab renews the wait.
                self._paused_until[tab.owner] = max(until, tab.last_used + self._pause_s)
        self._paused_until = {owner: until for owner, until in self._paused_until.items() if now < until}
        tabs = [tab for tab in self.tabs.all() if tab.shared in {None, "adopted"}]
        gone = {owner for owner in {tab.owner for tab in tabs} if not self.keeps_tabs(owner)}
        self._deserted_since = {tab: self._deserted_since.get(tab, now) for tab in tabs if tab.owner in gone}
        due = [
            tab
            for tab, since in self._deserted_since.items()
            if now - max(since, tab.last_used) >= self._grace_s
            and not tab.turn.locked()
            and tab.browser in self.browsers.links
        ]
        await asyncio.gather(*map(self._close_abandoned, due))

    async def _is_left_for_user(self, tab: Tab) -> bool:
        """An agent may fill in a form and exit, for the user to send it."""
        pairing = self.pairings.get(tab.browser_name)
        is_recent = time.monotonic() - self._deserted_since[tab] < UNSENT_INPUT_S
        return bool(pairing and not pairing.launched and is_recent and await self.holds_work(tab, if_no_answer=False))

    async def _close_abandoned(self, tab: Tab) -> None:
        try:
            if tab.shared:
                await self.control(tab, commands.LET_GO)  # It is the user's, and stays open.
            elif await self._is_left_for_user(tab):
                tab.last_used = time.monotonic()  # It is checked again after another grace period.
            else:
                await self.close_tab(tab, "abandoned")
        except BrowserError as error:
            log.warning("Could not close an abandoned tab, and will try again: %s", error)
