"""The cookie stores that are open in one run of a browser. Each has one identity's cookies and site storage."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from tabwarden.errors import BrowserError, Refusal, TabwardenError, pasteable
from tabwarden.guard.plugins import TabLocation
from tabwarden.hub.browsers import Browsers
from tabwarden.hub.tabs import Tab, Tabs
from tabwarden.identities.backends import Backend
from tabwarden.identities.encryption import Key
from tabwarden.identities.storage import MAX_IDENTITIES, IdentityStore, Login
from tabwarden.names import SHARED

log = logging.getLogger(__name__)

MAX_IN_MEMORY = 64
MAX_OF_TOKEN = MAX_IDENTITIES // 2
MAX_STORED_ORIGINS = 32
COOKIES_S = 1.0
STORAGE_S = 30.0
SETTLE_S = 3.0
IDLE_S = 600.0
RETURN_S = 60.0

T = TypeVar("T")


@dataclass(eq=False)
class CookieStore:
    key: str
    session: str | None
    """None for a named identity. For a temporary one, its session's id, or "" if it ends with its tabs."""
    handle: str = ""
    stored: Login | None = None
    encryption_key: Key | None = None
    visited: dict[str, None] = field(default_factory=dict)
    """The origins whose storage may have changed since it was stored, in the order of their visits."""
    warning: str | None = None
    """A warning for the next agent that uses the store."""
    reported: set[str] = field(default_factory=set)
    """The storage problems that were already reported to an agent."""
    opening_tabs: int = 0
    last_used: float = field(default_factory=time.monotonic)
    storage_stored: float = field(default_factory=time.monotonic)
    saving: asyncio.Lock = field(default_factory=asyncio.Lock)

    def visit(self, tab: Tab) -> None:
        self.last_used = time.monotonic()
        if tab.origin.kind == "web" and (origin := tab.origin.serialized) and self.session is None:
            self.visited.pop(origin, None)
            self.visited[origin] = None

    def report(self, what: str, problems: list[str]) -> None:
        if new := [problem for problem in problems if problem not in self.reported]:
            self.reported.update(new)
            self.warning = f"Part of this identity {what}, so a login may be lost: {'; '.join(new[:5])}."


def _updated(stored: dict[str, T], seen: dict[str, T]) -> dict[str, T]:
    """Merges storage by origin, with the most recent last. Origins without storage are dropped."""
    earlier = [(origin, each) for origin, each in stored.items() if origin not in seen]
    return dict([(origin, each) for origin, each in (*earlier, *seen.items()) if each][-MAX_STORED_ORIGINS:])


class CookieStores:
    def __init__(
        self,
        run: str,
        backend: Backend,
        files: IdentityStore,
        browsers: Browsers,
        tabs: Tabs,
        is_kept: Callable[[str], bool],
    ) -> None:
        self.run = run
        self.names = set(files.names())
        self.open: dict[str, CookieStore] = {}
        self._backend = backend
        self._files = files
        self._browsers = browsers
        self._tabs = tabs
        self._is_kept = is_kept
        self._lock = asyncio.Lock()
        """Held to open or close a store, so that `_remove_unused` can't remove one that is half open."""
        self._poller: asyncio.Task[None] | None = None
        self._recorded: list[dict[str, Any]] | None = None
        if files.folder.exists():
            self._resume()

    def _resume(self) -> None:
        try:
            self.open = {record["key"]: CookieStore(**record) for record in self._files.open_in(self.run)}
        except TabwardenError as error:
            log.warning("The open identities are closed, and open again as they were stored: %s", error)
        for store in self.open.values():
            store.last_used += RETURN_S if store.session else 0  # Its session may still reconnect.
        self._poller = asyncio.create_task(self._poll(has_leftovers=True))

    def _record_open(self) -> None:
        """Records the open stores and their origins with unsaved storage, for the next hub."""
        stores: list[dict[str, Any]] = [
            {"key": store.key, "session": store.session, "handle": store.handle, "visited": {**store.visited}}
            for store in self.open.values()
        ]
        if stores == self._recorded:
            return
        self._recorded = stores
        try:
            self._files.record_open(self.run, stores)
        except (TabwardenError, OSError) as error:
            log.warning("The next hub will not know which identities are open: %s", error)

    def _tabs_by_key(self) -> dict[str | None, list[Tab]]:
        found: dict[str | None, list[Tab]] = defaultdict(list)
        for tab in self._tabs.all():
            if tab.identity and tab.browser_name == self._files.browser:
                found[tab.identity].append(tab)
        return found

    @asynccontextmanager
    async def entered(self, key: str, session: str | None) -> AsyncIterator[TabLocation]:
        """Opens the store if necessary, and keeps it open while a tab is being opened in it."""
        store = self.open.get(key)
        if store and await self._backend.cookies(store.handle) is None:
            await self.close(store)  # The user has closed the store's window, or removed its container.
        if not (store := self.open.get(key)):
            async with self._lock:
                store = self.open.get(key) or await self._open(CookieStore(key, session))
        store.opening_tabs += 1
        try:
            yield self._backend.location_of(key, store.handle)
        finally:
            store.opening_tabs -= 1
            store.last_used = time.monotonic()

    async def _open(self, store: CookieStore) -> CookieStore:
        is_new_name = store.session is None and store.key not in self.names
        if is_new_name and len(self.names) >= MAX_IDENTITIES:
            raise Refusal(
                "identity cap",
                f"this browser has {MAX_IDENTITIES} identities, which is its limit.",
                "Have the user remove some, with `tabwarden identity remove NAME`.",
            )
        token = store.key.partition("~")[2] if is_new_name else ""
        if token and sum(name.endswith(f"~{token}") for name in self.names) >= MAX_OF_TOKEN:
            raise Refusal(
                "identity cap",
                f"this token has {MAX_OF_TOKEN} identities in this browser, which is its limit.",
                f"Have the user remove some, with `tabwarden identity remove NAME~{token}`.",
            )
        await self._make_room(store)
        if store.session is None:
            store.stored, store.encryption_key = await asyncio.to_thread(self._files.open, store.key)
        store.handle, problems = await self._backend.open(store.key, store.stored)
        store.report("was not restored", problems)
        self.open[store.key] = store
        self._record_open()
        if not self._poller or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        if store.session is None:
            self.names.add(store.key)
            if store.stored is None:
                await self.save(store)
        return store

    async def _make_room(self, new_store: CookieStore) -> None:
        limit = MAX_IN_MEMORY if self._backend.in_memory else MAX_IDENTITIES
        if len(self.open) < limit:
            return
        tabs = self._tabs_by_key()
        idle = [store for store in self.open.values() if not (tabs[store.key] or store.opening_tabs or store.session)]
        for store in sorted(idle, key=lambda store: store.last_used):
            if await self.save(store, with_storage=True) and not (store.opening_tabs or self._tabs_by_key()[store.key]):
                await self._close(store)
                return
        if new_store.key.startswith(f"{SHARED}~"):  # One token must not block another's default store.
            return
        raise Refusal(
            "identity cap",
            f"{limit} identities are in use in this browser, which is its limit.",
            f"Close the tabs of one: {pasteable('list_tabs')}",
        )

    async def save(self, store: CookieStore, *, with_storage: bool = False) -> bool:
        """Saves a named store if it has changed. Returns whether it can now be closed without loss."""
        if store.session is not None:
            return True
        async with store.saving:
            try:
                if self.open.get(store.key) is store:
                    await self._save(store, with_storage=with_storage and self._backend.in_memory)
            except (TabwardenError, OSError) as error:
                is_away = isinstance(error, BrowserError) and error.code in {"closed", "unreachable", "unknown"}
                warning = f"The identity {store.key!r} could not be stored, so its login may not last: {error}"
                if not is_away and warning != store.warning:
                    log.warning("%s", warning)
                    store.warning = warning
                return False
        return True

    async def _save(self, store: CookieStore, *, with_storage: bool) -> None:
        if (cookies := await self._backend.cookies(store.handle)) is None:
            return
        if store.stored is None and store.encryption_key is None:  # An earlier hub opened the store.
            store.stored, store.encryption_key = await asyncio.to_thread(self._files.open, store.key)
        login = replace(store.stored or Login(), cookies=cookies)
        await self._write(store, login)
        if not (with_storage and store.visited):
            return
        visited, store.visited, store.storage_stored = store.visited, {}, time.monotonic()
        try:
            seen = await self._backend.storage(store.handle, list(visited)[-MAX_STORED_ORIGINS:])
            items = {origin: site.local_storage for origin, site in seen.items()}
            databases = {origin: site.indexed_db for origin, site in seen.items() if site.indexed_db is not None}
            storage = _updated(login.local_storage, items), _updated(login.indexed_db, databases)
            await self._write(store, Login(cookies, *storage))
            store.report("can't be stored", [problem for site in seen.values() for problem in site.problems])
        except BaseException:
            store.visited = visited | store.visited
            raise

    async def _write(self, store: CookieStore, login: Login) -> None:
        if login != store.stored:
            await asyncio.to_thread(self._files.save, store.key, login, store.encryption_key)
            store.stored = login

    async def save_all(self) -> None:
        for key, tabs in self._tabs_by_key().items():
            for tab in tabs if key in self.open else ():
                self.open[str(key)].visit(tab)
        await asyncio.gather(*(self.save(store, with_storage=True) for store in list(self.open.values())))

    async def close(self, store: CookieStore) -> None:
        """Closes a store and its tabs."""
        async with self._lock:
            await self._close(store)

    async def _close(self, store: CookieStore) -> None:
        if self.open.get(store.key) is not store:
            return
        del self.open[store.key]
        self._record_open()
        for tab in self._tabs_by_key()[store.key]:
            self._tabs.end(tab, "closed")
        await self._remove_unused()
        if (name := self._backend.location_of(store.key, store.handle).link) != self._files.browser:
            self._browsers.drop(name)

    async def _remove_unused(self) -> None:
        try:
            await self._backend.remove_unused({key: store.handle for key, store in self.open.items()}, self.names)
        except TabwardenError as error:
            log.warning("Closed identities stay in the browser %r for now: %s", self._files.browser, error)

    async def remove(self, name: str) -> None:
        async with self._lock:
            store = self.open.get(name)
            self.names.discard(name)
            await (self._close(store) if store else self._remove_unused())
            async with store.saving if store else asyncio.Lock():
                self._files.remove(name)

    async def _poll(self, *, has_leftovers: bool = False) -> None:
        """Saves and closes stores periodically. Browsers send no event when a context's cookies change."""
        if has_leftovers:
            async with self._lock:
                await self._remove_unused()
        async with asyncio.TaskGroup() as group:
            checks: dict[CookieStore, asyncio.Task[None]] = {}
            while self.open:
                tabs = self._tabs_by_key()
                checks = {store: task for store, task in checks.items() if not task.done()}
                for store in set(self.open.values()) - set(checks):
                    checks[store] = group.create_task(self._save_or_close(store, tabs[store.key]))
                self._record_open()
                await asyncio.sleep(COOKIES_S)
            self._poller = None

    async def _save_or_close(self, store: CookieStore, tabs: list[Tab]) -> None:
        for tab in tabs:
            store.visit(tab)
        if not (tabs or store.opening_tabs):
            self._backend.delete_downloads(store.handle)
        await self._backend.keep_linked(store.key, store.handle)
        now = time.monotonic()
        idle_s = 0 if store.opening_tabs else now - store.last_used
        if store.session is None and idle_s < 2 * SETTLE_S:
            await self.save(store, with_storage=idle_s >= SETTLE_S or now - store.storage_stored >= STORAGE_S)
        elif store.session is None and self._backend.in_memory and idle_s >= IDLE_S:
            if await self.save(store, with_storage=True):
                await self._close_if_idle(store)
        elif store.session is not None and idle_s >= COOKIES_S and not (store.session and self._is_kept(store.session)):
            await self._close_if_idle(store)

    async def _close_if_idle(self, store: CookieStore) -> None:
        async with self._lock:
            if not (store.opening_tabs or self._tabs_by_key()[store.key]):
                await self._close(store)

    def release(self) -> None:
        """Forgets the stores when the browser's run has ended."""
        self.open.clear()
        self._backend.release()
