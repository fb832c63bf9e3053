"""The cookie stores that are open in one run of a browser. Each has one identity's cookies and site storage."""

import asyncio
import logging
import secrets
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from tabwarden.background import run_in_background
from tabwarden.errors import BrowserError, Refusal, TabwardenError, pasteable
from tabwarden.guard.plugins import TabLocation
from tabwarden.hub.hub import Hub
from tabwarden.hub.tabs import Tab
from tabwarden.identities.backends import Backend
from tabwarden.identities.encryption import Key
from tabwarden.identities.proxy import IdentityProxy, Upstream
from tabwarden.identities.site_storage import SiteStorage
from tabwarden.identities.storage import MAX_IDENTITIES, MAX_STORED_ORIGINS, Cookie, IdentityStore, Login
from tabwarden.names import SESSION, SHARED

log = logging.getLogger(__name__)

MAX_IN_MEMORY = 64
MAX_OF_TOKEN = MAX_IDENTITIES // 2
COOKIES_S = 1.0
STORAGE_S = 30.0
SETTLE_S = 3.0
IDLE_S = 2 * SETTLE_S
"""How long a store stays in memory without a tab."""
INCOMPLETE_IDLE_S = 600.0
"""The same for a store that would lose something, since not all of its storage can be copied."""
RETURN_S = 60.0

T = TypeVar("T")


@dataclass(eq=False)
class CookieStore:
    key: str
    session: str | None
    """None for a named identity. For a temporary one, its session's id, or "" if it ends with its tabs."""
    handle: str = ""
    proxy_port: int | None = None
    proxy: IdentityProxy | None = None
    stored: Login | None = None
    """The last copy. That of a temporary identity is never written to disk."""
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
        if tab.origin.kind == "web" and (origin := tab.origin.serialized):
            self.visited.pop(origin, None)
            self.visited[origin] = None

    def give_warning(self, note: Callable[[str], None]) -> None:
        if self.warning:
            note(self.warning)
            self.warning = None

    def report(self, what: str, problems: list[str]) -> None:
        if new := [problem for problem in problems if problem not in self.reported]:
            self.reported.update(new)
            self.warning = f"Part of this identity {what}, so a login may be lost: {'; '.join(new[:5])}."


def _updated(stored: dict[str, T], seen: dict[str, T]) -> dict[str, T]:
    """Merges storage by origin, with the most recent last. Origins without storage are dropped."""
    earlier = [(origin, each) for origin, each in stored.items() if origin not in seen]
    return dict([(origin, each) for origin, each in (*earlier, *seen.items()) if each][-MAX_STORED_ORIGINS:])


def _with_storage(login: Login, seen: dict[str, SiteStorage]) -> Login:
    items = {origin: site.local_storage for origin, site in seen.items()}
    databases = {origin: site.indexed_db for origin, site in seen.items() if site.indexed_db is not None}
    return replace(
        login, local_storage=_updated(login.local_storage, items), indexed_db=_updated(login.indexed_db, databases)
    )


class CookieStores:
    def __init__(self, run: str, backend: Backend, files: IdentityStore, hub: Hub) -> None:
        self.run = run
        self.names = set(files.names())
        self.open: dict[str, CookieStore] = {}
        self.backend = backend
        self._files = files
        self._hub = hub
        self._parked: dict[str, CookieStore] = {}
        """The closed stores of temporary identities whose sessions go on."""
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
            try:
                if store.proxy_port:
                    self._open_proxy(store)
            except OSError as error:
                log.warning(
                    "Closing the identity %r, whose proxy's port can't be opened: %s", store.key, error.strerror
                )
        self._poller = asyncio.create_task(self._poll(has_leftovers=True))

    def _record_open(self) -> None:
        """Records the open stores and their origins with unsaved storage, for the next hub."""
        stores: list[dict[str, Any]] = [
            {name: getattr(store, name) for name in ("key", "session", "handle", "proxy_port")}
            | {"visited": {**store.visited}}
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
        for tab in self._hub.tabs.all():
            if tab.identity and tab.browser_name == self._files.browser:
                found[tab.identity].append(tab)
        return found

    @asynccontextmanager
    async def entered(self, key: str, session: str | None) -> AsyncIterator[TabLocation]:
        """Opens the store if necessary, and keeps it open while a tab is being opened in it."""
        store = self.open.get(key)
        if store and await self.backend.cookies(store.handle) is None:
            await self.close(store)  # The user has closed the store's window, or removed its container.
        if not (store := self.open.get(key)):
            async with self._lock:
                store = self.open.get(key) or await self._open(CookieStore(key, session))
        store.opening_tabs += 1
        try:
            yield replace(self.backend.location_of(key, store.handle), has_proxy=self.has_checking_proxy(store))
        finally:
            store.opening_tabs -= 1
            store.last_used = time.monotonic()

    def _require_room_for(self, key: str) -> None:
        is_new_name = key not in self.names
        if is_new_name and len(self.names) >= MAX_IDENTITIES:
            raise Refusal(
                "identity cap",
                f"this browser has {MAX_IDENTITIES} identities, which is its limit.",
                "Have the user remove some, with `tabwarden identity remove NAME`.",
            )
        token = key.partition("~")[2] if is_new_name else ""
        if token and sum(name.endswith(f"~{token}") for name in self.names) >= MAX_OF_TOKEN:
            raise Refusal(
                "identity cap",
                f"this token has {MAX_OF_TOKEN} identities in this browser, which is its limit.",
                f"Have the user remove some, with `tabwarden identity remove NAME~{token}`.",
            )

    async def _open(self, store: CookieStore) -> CookieStore:
        if store.session is None:
            self._require_room_for(store.key)
        await self._make_room(store)
        if store.session is None:
            store.stored, store.encryption_key = await asyncio.to_thread(self._files.open, store.key)
        elif parked := self._parked.get(store.key):
            store.stored = parked.stored
        login = store.stored or Login(is_pending=True)
        if login.settings.proxy:
            self._open_proxy(store)
        try:
            store.handle, problems = await self.backend.open(store.key, login, store.proxy_port)
        except BaseException:
            self._close_proxy(store)
            raise
        store.report("was not restored", problems)
        self._parked.pop(store.key, None)
        self.open[store.key] = store
        self._record_open()
        if not self._poller or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        if store.session is None:
            self.names.add(store.key)
            if login.is_pending:
                await self.save(store)
        return store

    async def _stored_login(self, store: CookieStore) -> Login:
        if store.session is None and not (store.stored or store.encryption_key):  # An earlier hub opened the store.
            store.stored, store.encryption_key = await asyncio.to_thread(self._files.open, store.key)
        return store.stored or Login()

    def _open_proxy(self, store: CookieStore) -> None:
        async def find_upstream() -> Upstream:
            return Upstream.parse((await self._stored_login(store)).settings.proxy or "")

        def on_failure(cause: str) -> None:
            store.warning = (
                f"This identity's proxy failed, since {cause}. Its tabs load nothing without it. If that lasts, have "
                f"the user correct it: `tabwarden identity set {store.key} --proxy URL`."
            )

        proxies, browser = self._hub.launcher.proxies, self._files.browser
        store.proxy = IdentityProxy(store.proxy_port or 0, proxies, browser, find_upstream, on_failure)
        store.proxy_port = store.proxy.port

    def has_checking_proxy(self, store: CookieStore) -> bool:
        """Whether the store has a proxy that refuses this machine's addresses."""
        return bool(store.proxy_port) and self._files.browser in self._hub.launcher.proxies

    def _close_proxy(self, store: CookieStore) -> None:
        if store.proxy:
            run_in_background(store.proxy.close())

    async def _make_room(self, new_store: CookieStore) -> None:
        limit = MAX_IN_MEMORY if self.backend.in_memory else MAX_IDENTITIES
        if len(self.open) < limit:
            return
        tabs = self._tabs_by_key()
        idle = [store for store in self.open.values() if not (tabs[store.key] or store.opening_tabs or store.session)]
        for store in sorted(idle, key=lambda store: store.last_used):
            if await self.save(store, with_storage=True) and not self._is_in_use(store):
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
        """Saves a store if it has changed. Returns whether it can now be closed without loss."""
        async with store.saving:
            try:
                if self.open.get(store.key) is store:
                    await self._save(store, with_storage=with_storage and self.backend.in_memory)
            except (TabwardenError, OSError) as error:
                is_away = isinstance(error, BrowserError) and error.code in {"closed", "unreachable", "unknown"}
                warning = f"The identity {store.key!r} could not be stored, so its login may not last: {error}"
                if not is_away and warning != store.warning:
                    log.warning("%s", warning)
                    store.warning = warning
                return False
        return True

    async def _save(self, store: CookieStore, *, with_storage: bool) -> None:
        if (cookies := await self.backend.cookies(store.handle)) is None:
            return
        login = replace(await self._stored_login(store), cookies=cookies, is_pending=False)
        if not self.backend.in_memory:  # Firefox keeps the storage, also that of an import.
            login = Login(cookies, settings=login.settings)
        await self._write(store, login)
        if not (with_storage and store.visited):
            return
        visited, store.visited, store.storage_stored = store.visited, {}, time.monotonic()
        try:
            seen = await self.backend.storage(store.handle, list(visited)[-MAX_STORED_ORIGINS:])
            await self._write(store, _with_storage(login, seen))
            store.report("can't be stored", [problem for site in seen.values() for problem in site.problems])
        except BaseException:
            store.visited = visited | store.visited
            raise

    async def _write(self, store: CookieStore, login: Login) -> None:
        if store.session is None and login != store.stored:
            await asyncio.to_thread(self._files.save, store.key, login, store.encryption_key)
        store.stored = login

    async def save_all(self) -> None:
        for key, tabs in self._tabs_by_key().items():
            for tab in tabs if key in self.open else ():
                self.open[str(key)].visit(tab)
        named = [store for store in self.open.values() if store.session is None]
        await asyncio.gather(*(self.save(store, with_storage=True) for store in named))

    async def copy_of(self, key: str) -> tuple[Login, list[str]]:
        """Returns a named identity's cookies and storage as they are now, and what is missing from them."""
        async with self.entered(key, None), (store := self.open[key]).saving:
            for tab in self._tabs_by_key()[key]:
                store.visit(tab)
            stored = await self._stored_login(store)
            origins = dict.fromkeys([*stored.origins, *await self.backend.origins(store.handle), *store.visited])
            seen = await self.backend.storage(store.handle, list(origins))
            login = Login(
                await self.backend.cookies(store.handle) or [],
                {origin: site.local_storage for origin, site in seen.items() if site.local_storage},
                {origin: site.indexed_db for origin, site in seen.items() if site.indexed_db},
            )
        return login, [problem for site in seen.values() for problem in site.problems]

    async def try_out(self, login: Login) -> tuple[list[Cookie], list[str]]:
        """Restores a login in a temporary store. Returns the cookies that the browser took, and what it refused."""
        async with self._lock:
            store = await self._open(CookieStore(f"{SESSION}~{secrets.token_hex(12)}", "", stored=login))
            try:
                return await self.backend.cookies(store.handle) or [], sorted(store.reported)
            finally:
                await self._close(store)

    async def rewrite(self, key: str, change: Callable[[Login], Login], *, close_tabs: bool) -> Login:
        """Changes what is stored of a named identity, in one write. It is closed, and so opens with the change."""
        async with self._lock:
            self._require_room_for(key)
            if store := self.open.get(key):
                if close_tabs:
                    await self._close_tabs(store)
                if not await self.save(store, with_storage=True):
                    raise TabwardenError(store.warning or "The browser did not answer. Try again.")
            async with store.saving if store else asyncio.Lock():
                old, encryption_key = await asyncio.to_thread(self._files.open, key)
                login = change(old or Login(is_pending=True))
                if store and self._is_in_use(store):
                    raise TabwardenError(f"The identity {key!r} has open tabs. To close them, add --force.")
                if store:
                    await self._close(store)
                await asyncio.to_thread(self._files.save, key, login, encryption_key)
            self.names.add(key)
        return login

    def _is_in_use(self, store: CookieStore) -> bool:
        return bool(store.opening_tabs or self._tabs_by_key()[store.key])

    async def _close_tabs(self, store: CookieStore) -> None:
        for tab in self._tabs_by_key()[store.key]:
            store.visit(tab)
            await self._hub.close_tab(tab, "closed")

    async def close(self, store: CookieStore) -> None:
        """Closes a store and its tabs."""
        async with self._lock:
            await self._close(store)

    async def _close(self, store: CookieStore) -> None:
        if self.open.get(store.key) is not store:
            return
        del self.open[store.key]
        if store.session and store.stored:
            self._parked[store.key] = store
        self._close_proxy(store)
        self._record_open()
        for tab in self._tabs_by_key()[store.key]:
            self._hub.tabs.end(tab, "closed")
        await self._remove_unused()
        if (name := self.backend.location_of(store.key, store.handle).link) != self._files.browser:
            self._hub.browsers.drop(name)

    async def _remove_unused(self) -> None:
        try:
            await self.backend.remove_unused({key: store.handle for key, store in self.open.items()}, self.names)
            if not any(store.proxy_port for store in self.open.values()):
                await self.backend.on_last_proxy_closed()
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
            while self.open or self._parked:
                self._parked = {key: store for key, store in self._parked.items() if not self._has_ended(store)}
                tabs = self._tabs_by_key()
                checks = {store: task for store, task in checks.items() if not task.done()}
                for store in set(self.open.values()) - set(checks):
                    checks[store] = group.create_task(self._save_or_close(store, tabs[store.key]))
                self._record_open()
                await asyncio.sleep(COOKIES_S)
            self._poller = None

    async def _save_or_close(self, store: CookieStore, tabs: list[Tab]) -> None:
        if store.proxy_port and not store.proxy:  # Another program has the port.
            with suppress(BrowserError):  # The tabs have gone already.
                await self._close_tabs(store)
            return await self.close(store)
        for tab in tabs:
            store.visit(tab)
        if not (tabs or store.opening_tabs):
            self.backend.delete_downloads(store.handle)
        await self.backend.keep_linked(store.key, store.handle)
        now = time.monotonic()
        idle_s = 0 if store.opening_tabs else now - store.last_used
        if store.session is None and idle_s < IDLE_S:
            await self.save(store, with_storage=idle_s >= SETTLE_S or now - store.storage_stored >= STORAGE_S)
        elif self._is_idle(store) and (self._has_ended(store) or await self.save(store, with_storage=True)):
            async with self._lock:
                if self._is_idle(store):  # It may have been used meanwhile, or its copy may be incomplete.
                    await self._close(store)
        return None

    def _has_ended(self, store: CookieStore) -> bool:
        """Whether it is a temporary identity that no session will use again."""
        return store.session is not None and not (store.session and self._hub.keeps_tabs(store.session))

    def _is_idle(self, store: CookieStore) -> bool:
        """Whether a store has been unused for long enough to close it."""
        if self._has_ended(store):
            limit_s = COOKIES_S
        elif self.backend.in_memory:
            limit_s = INCOMPLETE_IDLE_S if store.reported else IDLE_S
        else:
            return False
        return time.monotonic() - store.last_used >= limit_s and not self._is_in_use(store)

    def release(self) -> None:
        """Forgets the stores when the browser's run has ended."""
        for store in self.open.values():
            self._close_proxy(store)
        self.open.clear()
        self._parked.clear()
        self.backend.release()
