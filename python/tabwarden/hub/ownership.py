"""Keeps a second copy of each tab's owner and revocations in its browser, in case `tabs.json` is lost or stale."""

import asyncio
import logging
import time

from tabwarden.contract.tabs import STORE_OWNERSHIP, OwnershipCopy, StoreOwnership
from tabwarden.errors import BrowserError
from tabwarden.hub.browsers import Browsers
from tabwarden.hub.tabs import Tab, Tabs

log = logging.getLogger(__name__)

ANSWER_S = 10
FIRST_LINKS_S = 5
"""How long after the hub's start a browser may still report a tab that `tabs.json` lacks."""


class OwnershipCopies:
    def __init__(self, tabs: Tabs, browsers: Browsers) -> None:
        self._tabs = tabs
        self._browsers = browsers
        self._started = time.monotonic()

    async def store(self, tab: Tab) -> None:
        """Returns once the browser has written the copy."""
        link = await self._browsers.link(tab.browser)
        copy = OwnershipCopy(ownership=tab.ownership, time=time.time())
        await link.send(STORE_OWNERSHIP, StoreOwnership(tab=tab.wire_id, backup=copy), ANSWER_S)
        tab.copied = copy.ownership

    async def store_changed(self) -> None:
        linked = [tab for tab in self._tabs.all() if tab.is_reported and tab.browser in self._browsers.links]
        await asyncio.gather(*(self._try_to_store(tab) for tab in linked if tab.copied != tab.ownership))

    async def _try_to_store(self, tab: Tab) -> None:
        try:
            await self.store(tab)
        except BrowserError as error:
            log.debug("Could not store a tab's owner in its browser, and will try again: %s", error)

    async def await_copy(self, tab_id: int, timeout_s: float | None) -> None:
        """A new hub must hear from a tab's browser before it can tell which of the tab's receipts are revoked."""
        if tab := self._tabs.get(tab_id):
            try:
                if not tab.is_reported:
                    await self._browsers.link(tab.browser, timeout_s)
            except BrowserError as error:
                if error.code != "closed":  # The tab has ended with its browser, and the gate says so.
                    raise
        elif not self._tabs.cause_of_end(tab_id):
            await self._tabs.wait_for(lambda: self._tabs.get(tab_id), self._started + FIRST_LINKS_S - time.monotonic())
