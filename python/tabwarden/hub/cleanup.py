"""Closes the tabs that nobody needs: those of sessions that have gone, and a page's surplus popups."""

import asyncio
import logging
import time

from tabwarden.contract import tabs as commands
from tabwarden.contract.events import Note
from tabwarden.errors import BrowserError
from tabwarden.hub.hub import Hub
from tabwarden.hub.tabs import Tab
from tabwarden.options import DEFAULT_MAX_TABS, env_number

log = logging.getLogger(__name__)

DEFAULT_GRACE_S = 60
UNSENT_INPUT_S = 24 * 3600
"""How long a paired browser keeps an abandoned tab that has unsent input."""
TOO_MANY_POPUPS = Note(text="The page opened more popups than the tab cap has room for. The oldest were closed.")


class Cleanup:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._grace_s = env_number("TABWARDEN_GRACE", DEFAULT_GRACE_S)
        self._abandoned_since: dict[Tab, float] = {}

    async def run(self) -> None:
        if not self._hub.tabs.is_saved:
            self._hub.tabs.save()
        owners = {tab.owner for tab in self._hub.tabs.all() if tab.is_unused_popup}
        closing = self._close_abandoned_tabs(), *map(self.close_surplus_popups, owners)
        await asyncio.gather(self._hub.ownership.store_changed(), *closing)

    async def close_surplus_popups(self, owner: str | None) -> None:
        """Keeps a page that opens many from passing its session's cap, or from pushing out the session's own tabs."""
        session = self._hub.sessions.get(owner or "")
        tabs = [tab for tab in self._hub.tabs.all() if tab.owner == owner and not tab.shared]
        unused = [tab for tab in tabs if tab.is_unused_popup and tab.browser in self._hub.browsers.links]
        surplus = unused[: max(len(tabs) - (session.max_tabs if session else DEFAULT_MAX_TABS), 0)]
        if len(unused) < 2 or not surplus:  # A single popup evicts another tab, as a new tab does.
            return
        await asyncio.gather(*map(self._close_popup, surplus))

    async def _close_popup(self, popup: Tab) -> None:
        try:
            if popup.url is None:  # The browser announces a popup before it has a tab that could be closed.
                await self._hub.control(popup, commands.POPUP_ARRIVAL)
            if await self._hub.has_unsaved_work(popup, if_no_answer=False):
                popup.is_unused_popup = False
                return
            if opener := self._hub.tabs.get(popup.opener or 0):
                for inbox in opener.inboxes:
                    if TOO_MANY_POPUPS not in inbox.events:
                        inbox.add(TOO_MANY_POPUPS)
            await self._hub.close_tab(popup, "evicted")
        except BrowserError as error:
            log.warning("Could not close a surplus popup, and will try again: %s", error)

    async def _close_abandoned_tabs(self) -> None:
        """Closes tabs whose session has been gone, and which nobody has used, for the grace period."""
        now = time.monotonic()
        self._hub.extend_grace_periods()
        tabs = [tab for tab in self._hub.tabs.all() if tab.shared in {None, "adopted"}]
        gone = {owner for owner in {tab.owner for tab in tabs} if not self._hub.keeps_tabs(owner)}
        self._abandoned_since = {tab: self._abandoned_since.get(tab, now) for tab in tabs if tab.owner in gone}
        await self._close_unused(
            [tab for tab, since in self._abandoned_since.items() if now - max(since, tab.last_used) >= self._grace_s]
        )

    async def close_tabs_of(self, owner: str) -> None:
        """Skips the grace period, for a session that will not come back."""
        await self._close_unused([tab for tab in self._hub.tabs.owned_by(owner) if tab.shared in {None, "adopted"}])

    async def _close_unused(self, tabs: list[Tab]) -> None:
        free = [tab for tab in tabs if not (tab.lock.locked() or self._hub.tabs.is_with_user(tab))]
        unused = [tab for tab in free if tab.browser in self._hub.browsers.links]
        await asyncio.gather(*map(self._close_abandoned, unused))

    async def _is_left_for_user(self, tab: Tab) -> bool:
        """Whether to keep an abandoned tab: an agent may fill in a form and exit, for the user to submit it."""
        pairing = self._hub.pairings.get(tab.browser_name)
        now = time.monotonic()
        is_recent = now - self._abandoned_since.get(tab, now) < UNSENT_INPUT_S
        return bool(
            pairing and not pairing.launched and is_recent and await self._hub.has_unsaved_work(tab, if_no_answer=False)
        )

    async def _close_abandoned(self, tab: Tab) -> None:
        try:
            if tab.shared:
                await self._hub.control(tab, commands.LET_GO)  # The tab is the user's, and stays open.
            elif await self._is_left_for_user(tab):
                tab.last_used = time.monotonic()  # It is checked again after another grace period.
            else:
                await self._hub.close_tab(tab, "abandoned")
        except BrowserError as error:
            log.warning("Could not close an abandoned tab, and will try again: %s", error)
