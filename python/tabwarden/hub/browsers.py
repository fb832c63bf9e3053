"""The links to connected browsers, by name, and the events that arrive on them."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tabwarden.bridge import protocol
from tabwarden.bridge.link import Link
from tabwarden.browsers.launch import LaunchedBrowser
from tabwarden.contract.events import Blocked
from tabwarden.errors import BrowserError
from tabwarden.hub.launcher import Launcher
from tabwarden.hub.tabs import Cause, Tab, Tabs
from tabwarden.options import env_number
from tabwarden.state.pairings import Pairings

log = logging.getLogger(__name__)

# An alarm wakes an unloaded background script, at most every 30 s.
DEFAULT_CONNECT_S = 40
LISTING_S = 3
RECONNECT_S = 1.5  # An extension tries to connect every second.


class Browsers:
    def __init__(self, home: Path, pairings: Pairings, tabs: Tabs, launcher: Launcher) -> None:
        self._launcher = launcher
        self._home = home
        self._pairings = pairings
        self._tabs = tabs
        self._connect_s = env_number("TABWARDEN_CONNECT_TIMEOUT", DEFAULT_CONNECT_S)
        self._connected: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self.links: dict[str, Link] = {}
        self.update_steps: dict[str, str] = {}
        """For each browser whose extension has another version, what the user must do."""
        launcher.on_start.append(lambda name: self.update_steps.pop(name, None))
        self.on_blocked: list[Callable[[Tab, Blocked], None]] = []
        self.on_share: list[Callable[[Link, Tab], None]] = []
        self.on_link: list[Callable[[Link], None]] = []
        self.on_user_action: list[Callable[[str, str, Tab | None], None]] = []
        """Called with what the user did, the browser's name, and the tab if there is one."""

    async def serve(self, link: Link) -> None:
        """Serves one extension's connection until it closes."""
        name, introduction = link.name, link.introduction
        if not await self._launcher.resume_proxy(protocol.split_link_name(name)[0]):
            return
        if earlier := self.links.get(name):
            earlier.abort()
        self.links[name] = link
        self.update_steps.pop(name, None)
        self._tabs.reconcile(name, introduction.run, introduction.tabs)
        self._connected[name].set()
        log.info("Browser %r connected", name)
        for listener in self.on_link:
            listener(link)
        try:
            await link.serve(partial(self._on_event, link))
        finally:
            if self.links.get(name) is link:
                del self.links[name]
                self._connected[name].clear()
                log.info("Browser %r disconnected", name)

    def _on_event(self, link: Link, event: protocol.Event | protocol.Paused) -> None:
        if isinstance(event, protocol.Paused):
            link.is_paused = event.paused
            if event.switched:
                self._notify("paused" if event.paused else "resumed", link, None)
        elif isinstance(event, protocol.ReceiptWanted):
            tab = self._tabs.get(int(event.tab, 16))
            if tab and tab.browser == link.name and tab.shared in {"read", "full"} and tab.origin.serialized:
                for deliver in self.on_share:
                    deliver(link, tab)
                self._notify("shared read-only" if tab.shared == "read" else "shared", link, tab)
        elif isinstance(event, protocol.PageEvent) and isinstance(event.event, Blocked):
            if (tab := self._tabs.get(int(event.tab, 16))) and tab.browser == link.name:
                for listener in self.on_blocked:
                    listener(tab, event.event)
        else:
            is_taken_back = isinstance(event, protocol.TabEnded) and event.cause == "taken back"
            if is_taken_back and (tab := self._tabs.get(int(str(event.tab), 16))):
                self._notify("taken back", link, tab)
            self._tabs.apply(link.name, link.introduction.run, event)

    def _notify(self, act: str, link: Link, tab: Tab | None) -> None:
        for listener in self.on_user_action:
            listener(act, link.name, tab)

    def note_wrong_version(self, name: str, update_step: str) -> None:
        self.update_steps[name] = update_step
        self._connected[name].set()  # Wakes the callers of `link`, which check again.

    def drop(self, name: str, cause: Cause = "closed") -> None:
        if link := self.links.pop(name, None):
            link.abort()
        if connected := self._connected.pop(name, None):
            connected.set()  # Wakes the callers of `link`, which check again.
        self._tabs.end_all_in(name, cause)

    async def link(self, name: str, timeout_s: float | None = None) -> Link:
        """Returns the link to a browser, and waits for it to connect if necessary."""
        if (link := self.links.get(name)) and link.is_open:
            return link
        browser, _ = protocol.split_link_name(name)
        pairing = self._pairings.get(browser)
        if not pairing or (pairing.launched and not LaunchedBrowser(self._home, browser).process()):
            self._tabs.end_all_in(browser, "restarted")
            cause = "has quit" if pairing else "is no longer paired or running"
            raise BrowserError("closed", f"The browser {browser!r} {cause}.")
        if step := self.update_steps.get(browser):
            raise BrowserError("unreachable", f"Nothing was done. {step}")
        self._connected[name].clear()
        seconds = self._connect_s if timeout_s is None else min(max(timeout_s, RECONNECT_S), self._connect_s)
        try:
            await asyncio.wait_for(self._connected[name].wait(), seconds)
        except TimeoutError:
            if pairing.launched and seconds == self._connect_s:  # No user watches a launched browser.
                await self._launcher.stop(name)
                raise BrowserError(
                    "closed", f"The browser {name!r} did not connect, and was ended. Try again."
                ) from None
            raise BrowserError(
                "unreachable",
                f"Extension not connected: the browser {name!r} did not connect in {seconds:g} s, so "
                "nothing was done. Open it, and see that the Tabwarden extension is on; safari_doctor says more.",
            ) from None
        return await self.link(name, timeout_s)

    async def await_all(self, names: set[str], note: Callable[[str], None]) -> None:
        """Waits briefly for browsers to reconnect, and notes each one that does not."""
        for name in names - set(self.links):
            try:
                await asyncio.wait_for(self.link(name), LISTING_S)
            except (TimeoutError, BrowserError) as error:
                note(str(error) or f"The browser {name!r} is not connected; its tabs are as last seen.")
