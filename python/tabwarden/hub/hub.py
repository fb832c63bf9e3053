"""The sessions, tabs and browsers of one data directory."""

import os
import time
from pathlib import Path

from tabwarden.background import run_in_background
from tabwarden.bridge.listener import Listener
from tabwarden.browsers.launch import Processes
from tabwarden.contract import tabs as commands
from tabwarden.contract.commands import Control, R
from tabwarden.errors import BrowserError
from tabwarden.hub.browsers import Browsers
from tabwarden.hub.launcher import Launcher, isolated_name
from tabwarden.hub.ownership import OwnershipCopies
from tabwarden.hub.sessions import Session, client_is_running
from tabwarden.hub.tabs import Cause, Tab, Tabs
from tabwarden.state.pairings import Pairings
from tabwarden.state.ref_numbers import RefNumbers

COMMAND_S = 30.0
ONE_CALL_GRACE_S = 30 * 60
MAX_ENDED_SESSIONS = 10_000


class Hub:
    def __init__(self, home: Path, processes: Processes) -> None:
        self.home = home
        self.pairings = Pairings(home)
        self.tabs = Tabs(home)
        self.ref_numbers = RefNumbers(home)
        self.sessions: dict[str, Session] = {}
        self.launcher = Launcher(home, self.pairings, self.tabs, processes, self.sessions)
        self.browsers = Browsers(home, self.pairings, self.tabs, self.launcher)
        self.ownership = OwnershipCopies(self.tabs, self.browsers, self.pairings)
        self.listener = Listener(home, self.browsers.serve, self.browsers.note_wrong_version)
        self.awaited: set[str] = set()
        """Sessions of an earlier hub that may reconnect, and sessions that a fleet's gateways report as alive."""
        self._ended: dict[str, None] = {}
        """The sessions that a Python program has ended while it goes on running. The latest is last."""
        self.is_retiring = False
        self._one_call_grace_s = 0 if os.environ.get("TABWARDEN_GRACE") else ONE_CALL_GRACE_S
        self._keep_tabs_until: dict[str | None, float] = {}
        self.browsers.on_user_action.append(self._end_emulation)

    def _end_emulation(self, action: str, browser: str, tab: Tab | None) -> None:
        """Ends a launched Firefox's emulation in a tab that the user takes back. The extension ends all other kinds."""
        if action == "taken back" and tab and (firefox := self.launcher.firefox_of(browser)):
            run_in_background(firefox.run("endEmulation", tab.wire_id))

    def add_session(self, session: Session) -> None:
        self.sessions[session.id] = session
        if session.options.get("launch"):
            self.launcher.launch(session)

    async def remove_session(self, session: Session) -> None:
        del self.sessions[session.id]
        if session.calls == 1:
            # Some clients open a session for each call, and their next call may come much later.
            self._keep_tabs_until[session.id] = time.monotonic() + self._one_call_grace_s
        if session.options.get("isolated") and "/" not in session.id and not self.is_retiring:
            await self.launcher.stop(isolated_name(session.id))

    def is_present(self, session_id: str | None) -> bool:
        if session_id is None:
            return False
        if session_id in self.sessions or session_id in self.awaited:
            return True
        return session_id not in self._ended and client_is_running(session_id)

    def note_ended(self, session_id: str) -> None:
        self._ended[session_id] = None
        if len(self._ended) > MAX_ENDED_SESSIONS:
            del self._ended[next(iter(self._ended))]

    def keeps_tabs(self, session_id: str | None) -> bool:
        return time.monotonic() < self._keep_tabs_until.get(session_id, 0) or self.is_present(session_id)

    def extend_grace_periods(self) -> None:
        """Extends the grace period of one-call sessions whose tabs are in use, and forgets the expired ones."""
        now = time.monotonic()
        for tab in self.tabs.all():
            if until := self._keep_tabs_until.get(tab.owner):  # Each later call on the tab renews the wait.
                self._keep_tabs_until[tab.owner] = max(until, tab.last_used + self._one_call_grace_s)
        self._keep_tabs_until = {owner: until for owner, until in self._keep_tabs_until.items() if now < until}

    def listed_tabs(self, session: Session) -> list[Tab]:
        """Returns a session's tabs. Stateless callers get none, since they would see each other's receipts."""
        return [] if session.stateless else self.tabs.owned_by(session.id)

    async def has_unsaved_work(self, tab: Tab, *, if_no_answer: bool) -> bool:
        """Whether closing a tab would lose unsent input or a login, in the tab or in a popup that reports to it."""
        if self.tabs.is_with_user(tab):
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
        return any(
            [await self.has_unsaved_work(popup, if_no_answer=if_no_answer) for popup in self.tabs.popups_of(tab)]
        )

    async def control(self, tab: Tab, command: Control[commands.OnTab, R]) -> R:
        link = await self.browsers.link(tab.browser)
        return await link.send(command, commands.OnTab(tab=tab.wire_id), COMMAND_S)

    async def close_tab(self, tab: Tab, cause: Cause) -> None:
        try:
            await self.control(tab, commands.CLOSE)
        except BrowserError as error:
            if error.code != "closed":  # The user, the page or another call may have closed it first.
                raise
        if cause != "closed":
            self.tabs.end(tab, cause)
