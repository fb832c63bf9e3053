"""The browsers of a home, by name: connected, expected, or to be launched."""

import asyncio
import logging
import os
import zlib
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from tabwarden.bridge import protocol
from tabwarden.bridge.link import Link
from tabwarden.browsers.devtools import DevTools
from tabwarden.browsers.find import PROGRAMS, find_browser
from tabwarden.browsers.launch import LaunchedBrowser, Processes
from tabwarden.contract.events import Blocked
from tabwarden.errors import BrowserError, Refusal, TabwardenError
from tabwarden.hub.proxies import Proxies
from tabwarden.hub.sessions import Session
from tabwarden.hub.tabs import Cause, Tab, Tabs
from tabwarden.options import env_number
from tabwarden.state.pairings import Pairings

log = logging.getLogger(__name__)

# An unloaded background is woken by an alarm, every 30 s at best.
DEFAULT_CONNECT_S = 40
LISTING_S = 3
RECONNECT_S = 1.5  # An extension looks for its hub every second.


class Browsers:
    def __init__(
        self,
        home: Path,
        pairings: Pairings,
        tabs: Tabs,
        processes: Processes,
        sessions: dict[str, Session],
    ) -> None:
        self._sessions = sessions
        self.proxies = Proxies(processes, self._remote_sessions_of)
        self._processes = processes
        self._home = home
        self._pairings = pairings
        self._tabs = tabs
        self._connect_s = env_number("TABWARDEN_CONNECT_TIMEOUT", DEFAULT_CONNECT_S)
        self._connected: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._launches: dict[str, asyncio.Task[None]] = {}
        self.links: dict[str, Link] = {}
        self.update_steps: dict[str, str] = {}
        """For each browser whose extension has another version, what the user must do."""
        self.on_blocked: list[Callable[[Tab, Blocked], None]] = []
        self.on_share: list[Callable[[Link, Tab], None]] = []
        self.on_link: list[Callable[[Link], None]] = []
        self.before_stop: list[Callable[[str], Awaitable[None]]] = []
        self.on_users_act: list[Callable[[str, str, Tab | None], None]] = []
        """Called with what the user did, the browser's name, and the tab if there is one."""

    async def serve(self, link: Link) -> None:
        """Runs one extension's connection to its end."""
        name, introduction = link.name, link.introduction
        if not await self._resume_proxy(protocol.split_link_name(name)[0]):
            return
        if earlier := self.links.get(name):
            earlier.cut()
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

    async def _resume_proxy(self, name: str) -> bool:
        """Reopens the port that an earlier hub gave a browser. Returns False if that ended the browser instead."""
        try:
            if port := LaunchedBrowser(self._home, name).proxy_port():
                self.proxies.open(name, port)
        except OSError as error:
            log.warning("Ending the browser %r, since its proxy's port can't be opened: %s", name, error.strerror)
            await self.stop(name)
            return False
        return True

    def _remote_sessions_of(self, name: str) -> list[Session]:
        """The sessions of other machines whose new tabs go to this launched browser."""
        has_paired = any(not pairing.launched for pairing in self._pairings.all())
        launching = (each for each in self._sessions.values() if each.options.get("launch") or not has_paired)
        return [each for each in launching if each.policy.is_remote and self.launch_name(each) == name]

    def _on_event(self, link: Link, event: protocol.Event | protocol.Paused) -> None:
        if isinstance(event, protocol.Paused):
            link.is_paused = event.paused
            if event.switched:
                self._announce("paused" if event.paused else "resumed", link, None)
        elif isinstance(event, protocol.ReceiptWanted):
            tab = self._tabs.get(int(event.tab, 16))
            if tab and tab.browser == link.name and tab.shared in {"read", "full"} and tab.origin.serialized:
                for deliver in self.on_share:
                    deliver(link, tab)
                self._announce("shared read-only" if tab.shared == "read" else "shared", link, tab)
        elif isinstance(event, protocol.Happened) and isinstance(event.event, Blocked):
            if (tab := self._tabs.get(int(event.tab, 16))) and tab.browser == link.name:
                for listener in self.on_blocked:
                    listener(tab, event.event)
        else:
            is_taken_back = isinstance(event, protocol.TabEnded) and event.cause == "taken back"
            if is_taken_back and (tab := self._tabs.get(int(str(event.tab), 16))):
                self._announce("taken back", link, tab)
            self._tabs.apply(link.name, link.introduction.run, event)

    def _announce(self, act: str, link: Link, tab: Tab | None) -> None:
        for listener in self.on_users_act:
            listener(act, link.name, tab)

    def note_wrong_version(self, name: str, update_step: str) -> None:
        self.update_steps[name] = update_step
        self._connected[name].set()  # Those who wait for it look again.

    def unpair(self, name: str) -> None:
        """Lets go of a browser whose pairing has been removed."""
        self.drop(name, "unpaired")

    def drop(self, name: str, cause: Cause = "closed") -> None:
        if link := self.links.pop(name, None):
            link.cut()
        if connected := self._connected.pop(name, None):
            connected.set()  # Those who wait for it look again.
        self._forget_tabs(name, cause)

    async def link(self, name: str, timeout_s: float | None = None) -> Link:
        """The link to a browser, once there is one."""
        if (link := self.links.get(name)) and link.is_open:
            return link
        browser, _ = protocol.split_link_name(name)
        pairing = self._pairings.get(browser)
        if not pairing or (pairing.launched and not LaunchedBrowser(self._home, browser).process()):
            self._forget_tabs(browser)
            cause = "has quit" if pairing else "is no longer paired or running"
            raise BrowserError("closed", f"The browser {browser!r} {cause}.")
        if step := self.update_steps.get(browser):
            raise BrowserError("unreachable", f"Nothing was done. {step}")
        self._connected[name].clear()
        seconds = self._connect_s if timeout_s is None else min(max(timeout_s, RECONNECT_S), self._connect_s)
        try:
            await asyncio.wait_for(self._connected[name].wait(), seconds)
        except TimeoutError:
            if pairing.launched and seconds == self._connect_s:  # Nobody is there to mend it.
                await self.stop(name)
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
        """Gives browsers a moment to reconnect, for a listing that should be prompt even without them."""
        for name in names - set(self.links):
            try:
                await asyncio.wait_for(self.link(name), LISTING_S)
            except (TimeoutError, BrowserError) as error:
                note(str(error) or f"The browser {name!r} is not connected; its tabs are as last seen.")

    def _forget_tabs(self, name: str, cause: Cause = "restarted") -> None:
        for tab in self._tabs.all():
            if name in (tab.browser, tab.browser_name):
                self._tabs.end(tab, cause)

    async def choose(self, session: Session, wanted: str | None, note: Callable[[str], None]) -> Link:
        """The browser for a session's new tab, launched if need be."""
        own = self.launch_name(session)
        is_another = wanted and (named := self._pairings.find(wanted)) and named.name != own
        if session.token and is_another and (session.options.get("launch") or (named and named.launched)):
            raise Refusal(
                "browser",
                f"the browser {wanted!r} is not this server's, and may hold the logins of others.",
                "Leave out `browser`. To offer paired browsers, the user starts the server without `--launch`.",
            )
        link = await self._choose(session, wanted, note)
        is_launched = (pairing := self._pairings.get(link.name)) and pairing.launched
        if session.policy.is_remote and is_launched and link.name not in self.proxies:
            raise Refusal(
                "browser",
                f"a client on the server's machine has tabs in {link.name!r}, which can reach that machine's services.",
                "Try again when they are closed, or have the user give this server its own TABWARDEN_HOME.",
            )
        if link.name in self.proxies and not (session.policy.is_remote or session.has_had_tab):
            note("This browser also serves other machines, so it can't load localhost. For that, use `--isolated`.")
        return link

    async def _choose(self, session: Session, wanted: str | None, note: Callable[[str], None]) -> Link:
        options = session.options
        paired = [pairing.name for pairing in self._pairings.all() if not pairing.launched]
        if session.only_browser not in paired:
            session.only_browser = None
        if name := wanted or options.get("browser") or session.only_browser:
            is_own = options.get("launch") and name == self.launch_name(session)
            if not is_own and (named := self._pairings.find(name)):
                return await self.link(named.name)
            if not is_own:
                raise TabwardenError(
                    f'Safari profile "{name}" window not found: no browser is paired under that name. '
                    f"Paired: {', '.join(paired) or 'none'}. To pair one: `tabwarden setup BROWSER --name NAME`."
                )
        elif len(paired) > 1 and not options.get("launch"):
            # Whichever happens to be open could be the wrong person's mail.
            raise TabwardenError(
                f"Several browsers are paired: {', '.join(paired)}. Name one in `browser`, or start Tabwarden "
                "with `--browser NAME`."
            )
        elif paired and not options.get("launch"):
            session.only_browser = paired[0]
            return await self.link(paired[0])
        name = self.launch_name(session)
        if name not in self.links or name in self._launches or self._needs_restart(name):
            await asyncio.shield(self.launch(session))
        if not options.get("launch") and not session.has_had_tab:
            note(
                "No browser is paired, so Tabwarden launched one of its own, without your logins. "
                "To use yours: `tabwarden setup safari` (or chrome, or firefox)."
            )
        return await self.link(name)

    def launch_name(self, session: Session) -> str:
        if session.options.get("isolated"):
            return isolated_name(session.id)
        wanted = session.options.get("launch") or "chromium"
        return f"launched-{wanted if wanted in PROGRAMS else format(zlib.crc32(wanted.encode()), 'x')}"

    def launch(self, session: Session) -> asyncio.Task[None]:
        """Starts the session's own browser unless it runs. Callers that come together share one launch."""
        name = self.launch_name(session)
        if name not in self._launches:
            task = self._launches[name] = asyncio.create_task(self._start(name, session))
            task.add_done_callback(partial(self._launched, name))
        return self._launches[name]

    def _needs_restart(self, name: str) -> bool:
        """A browser needs a proxy to serve other machines. Changing that takes a restart, so only without tabs."""
        if any(tab.browser_name == name for tab in self._tabs.all()):
            return False
        return bool(LaunchedBrowser(self._home, name).proxy_port()) != bool(self._remote_sessions_of(name))

    async def _start(self, name: str, session: Session) -> None:
        browser, options = LaunchedBrowser(self._home, name), session.options
        if browser.is_current():
            if not self._needs_restart(name):
                return
            await self._stop(name)
        await self.proxies.close(name)
        self._forget_tabs(name)
        env = options.get("launch_env") or dict(os.environ)
        program = find_browser(options.get("launch") or "chromium", env.get("PATH"))
        await browser.start(
            self._processes,
            program,
            env,
            headless=options.get("headless", False),
            isolated=options.get("isolated", False),
            proxy_port=self.proxies.open(name) if self._remote_sessions_of(name) else None,
        )
        self.update_steps.pop(name, None)

    def _launched(self, name: str, task: asyncio.Task[None]) -> None:
        del self._launches[name]
        if not task.cancelled() and (error := task.exception()):
            log.warning("%s", error)

    async def devtools_of(self, name: str) -> DevTools:
        if launch := self._launches.get(name):
            await asyncio.wait([launch])  # The pipes can have one reader only.
        return await LaunchedBrowser(self._home, name).devtools(self._processes)

    async def stop(self, name: str) -> None:
        """Ends a launched browser, or one identity's part of it."""
        if launch := self._launches.get(name):
            await asyncio.wait([launch])
        await self._stop(name)

    async def _stop(self, name: str) -> None:
        for listener in self.before_stop:
            await listener(name)
        if not protocol.split_link_name(name)[1]:
            await LaunchedBrowser(self._home, name).stop(self._processes)
            await self.proxies.close(name)
        self._forget_tabs(name)

    async def stop_launched(self) -> None:
        names = {browser.name for browser in LaunchedBrowser.all(self._home)} | set(self._launches)
        await asyncio.gather(*map(self.stop, names))


def isolated_name(session_id: str) -> str:
    """A throw-away profile is one process's alone. The sessions of a process that has many are `process/name`."""
    return f"isolated-{zlib.crc32(session_id.partition('/')[0].encode()):08x}"
