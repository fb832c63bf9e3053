"""The jars that are open in one run of a browser. A jar is the cookies and storage of one identity."""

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
    """For a throw-away jar: whose it is, or "" if it ends with its tabs."""
    handle: str = ""
    stored: Login | None = None
    encryption_key: Key | None = None
    visited: dict[str, None] = field(default_factory=dict)
    """The origins whose storage may have changed since it was stored, in the order of their visits."""
    trouble: str | None = None
    """For the next agent that uses it."""
    reported: set[str] = field(default_factory=set)
    """The problems with its storage that an agent has been told of."""
    entering: int = 0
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
            self.trouble = f"Part of this identity {what}, so a login may be lost: {'; '.join(new[:5])}."


def _updated(stored: dict[str, T], seen: dict[str, T]) -> dict[str, T]:
    """Storage by origin: the latest last, and without the origins that have none."""
    earlier = [(origin, each) for origin, each in stored.items() if origin not in seen]
    return dict([(origin, each) for origin, each in (*earlier, *seen.items()) if each][-MAX_STORED_ORIGINS:])


class CookieStores:
    def __init__(
        self,
        run: str,
        backend: Backend,
        store: IdentityStore,
        browsers: Browsers,
        tabs: Tabs,
        is_kept: Callable[[str], bool],
    ) -> None:
        self.run = run
        self.names = set(store.names())
        self.open: dict[str, CookieStore] = {}
        self._backend = backend
        self._store = store
        self._browsers = browsers
        self._tabs = tabs
        self._is_kept = is_kept
        self._changing = asyncio.Lock()
        """Held to open or close one, so that no tidying ends a jar that is half open."""
        self._keeper: asyncio.Task[None] | None = None
        self._noted: list[dict[str, Any]] | None = None
        if store.folder.exists():
            self._take_over()

    def _take_over(self) -> None:
        try:
            self.open = {record["key"]: CookieStore(**record) for record in self._store.open_in(self.run)}
        except TabwardenError as error:
            log.warning("The open identities are closed, and open again as they were stored: %s", error)
        for jar in self.open.values():
            jar.last_used += RETURN_S if jar.session else 0  # Its session may yet come back.
        self._keeper = asyncio.create_task(self._keep(is_untidy=True))

    def _note_open(self) -> None:
        """Tells the next hub which jars are open, and which of their origins have storage that is not yet saved."""
        jars: list[dict[str, Any]] = [
            {"key": jar.key, "session": jar.session, "handle": jar.handle, "visited": {**jar.visited}}
            for jar in self.open.values()
        ]
        if jars == self._noted:
            return
        self._noted = jars
        try:
            self._store.note_open(self.run, jars)
        except (TabwardenError, OSError) as error:
            log.warning("The next hub will not know which identities are open: %s", error)

    def _tabs_by_key(self) -> dict[str | None, list[Tab]]:
        found: dict[str | None, list[Tab]] = defaultdict(list)
        for tab in self._tabs.all():
            if tab.identity and tab.browser_name == self._store.browser:
                found[tab.identity].append(tab)
        return found

    @asynccontextmanager
    async def entered(self, key: str, session: str | None) -> AsyncIterator[TabLocation]:
        """Opens the jar if need be, and keeps it open for a tab that is on its way."""
        jar = self.open.get(key)
        if jar and await self._backend.cookies(jar.handle) is None:
            await self.close(jar)  # The user has closed its window, or removed its container.
        if not (jar := self.open.get(key)):
            async with self._changing:
                jar = self.open.get(key) or await self._open(CookieStore(key, session))
        jar.entering += 1
        try:
            yield self._backend.location_of(key, jar.handle)
        finally:
            jar.entering -= 1
            jar.last_used = time.monotonic()

    async def _open(self, jar: CookieStore) -> CookieStore:
        is_new_name = jar.session is None and jar.key not in self.names
        if is_new_name and len(self.names) >= MAX_IDENTITIES:
            raise Refusal(
                "identity cap",
                f"this browser has {MAX_IDENTITIES} identities, which is its limit.",
                "Have the user remove some, with `tabwarden identity remove NAME`.",
            )
        token = jar.key.partition("~")[2] if is_new_name else ""
        if token and sum(name.endswith(f"~{token}") for name in self.names) >= MAX_OF_TOKEN:
            raise Refusal(
                "identity cap",
                f"this token has {MAX_OF_TOKEN} identities in this browser, which is its limit.",
                f"Have the user remove some, with `tabwarden identity remove NAME~{token}`.",
            )
        await self._make_room(jar)
        if jar.session is None:
            jar.stored, jar.encryption_key = await asyncio.to_thread(self._store.open, jar.key)
        jar.handle, problems = await self._backend.open(jar.key, jar.stored)
        jar.report("was not restored", problems)
        self.open[jar.key] = jar
        self._note_open()
        if not self._keeper or self._keeper.done():
            self._keeper = asyncio.create_task(self._keep())
        if jar.session is None:
            self.names.add(jar.key)
            if jar.stored is None:
                await self.save(jar)
        return jar

    async def _make_room(self, newcomer: CookieStore) -> None:
        limit = MAX_IN_MEMORY if self._backend.in_memory else MAX_IDENTITIES
        if len(self.open) < limit:
            return
        tabs = self._tabs_by_key()
        idle = [jar for jar in self.open.values() if not (tabs[jar.key] or jar.entering or jar.session)]
        for jar in sorted(idle, key=lambda jar: jar.last_used):
            if await self.save(jar, with_storage=True) and not (jar.entering or self._tabs_by_key()[jar.key]):
                await self._close(jar)
                return
        if newcomer.key.startswith(f"{SHARED}~"):  # No token can keep another from opening a plain tab.
            return
        raise Refusal(
            "identity cap",
            f"{limit} identities are in use in this browser, which is its limit.",
            f"Close the tabs of one: {pasteable('list_tabs')}",
        )

    async def save(self, jar: CookieStore, *, with_storage: bool = False) -> bool:
        """Stores a named jar if it has changed. Returns whether nothing would be lost by closing it now."""
        if jar.session is not None:
            return True
        async with jar.saving:
            try:
                if self.open.get(jar.key) is jar:
                    await self._save(jar, with_storage=with_storage and self._backend.in_memory)
            except (TabwardenError, OSError) as error:
                is_away = isinstance(error, BrowserError) and error.code in {"closed", "unreachable", "unknown"}
                trouble = f"The identity {jar.key!r} could not be stored, so its login may not last: {error}"
                if not is_away and trouble != jar.trouble:
                    log.warning("%s", trouble)
                    jar.trouble = trouble
                return False
        return True

    async def _save(self, jar: CookieStore, *, with_storage: bool) -> None:
        if (cookies := await self._backend.cookies(jar.handle)) is None:
            return
        if jar.stored is None and jar.encryption_key is None:  # An earlier hub opened it.
            jar.stored, jar.encryption_key = await asyncio.to_thread(self._store.open, jar.key)
        login = replace(jar.stored or Login(), cookies=cookies)
        await self._write(jar, login)
        if not (with_storage and jar.visited):
            return
        visited, jar.visited, jar.storage_stored = jar.visited, {}, time.monotonic()
        try:
            seen = await self._backend.storage(jar.handle, list(visited)[-MAX_STORED_ORIGINS:])
            items = {origin: site.local_storage for origin, site in seen.items()}
            databases = {origin: site.indexed_db for origin, site in seen.items() if site.indexed_db is not None}
            storage = _updated(login.local_storage, items), _updated(login.indexed_db, databases)
            await self._write(jar, Login(cookies, *storage))
            jar.report("can't be stored", [problem for site in seen.values() for problem in site.problems])
        except BaseException:
            jar.visited = visited | jar.visited
            raise

    async def _write(self, jar: CookieStore, login: Login) -> None:
        if login != jar.stored:
            await asyncio.to_thread(self._store.save, jar.key, login, jar.encryption_key)
            jar.stored = login

    async def save_all(self) -> None:
        for key, tabs in self._tabs_by_key().items():
            for tab in tabs if key in self.open else ():
                self.open[str(key)].visit(tab)
        await asyncio.gather(*(self.save(jar, with_storage=True) for jar in list(self.open.values())))

    async def close(self, jar: CookieStore) -> None:
        """Its tabs close with it."""
        async with self._changing:
            await self._close(jar)

    async def _close(self, jar: CookieStore) -> None:
        if self.open.get(jar.key) is not jar:
            return
        del self.open[jar.key]
        self._note_open()
        for tab in self._tabs_by_key()[jar.key]:
            self._tabs.end(tab, "closed")
        await self._tidy()
        if (name := self._backend.location_of(jar.key, jar.handle).link) != self._store.browser:
            self._browsers.drop(name)

    async def _tidy(self) -> None:
        try:
            await self._backend.tidy({key: jar.handle for key, jar in self.open.items()}, self.names)
        except TabwardenError as error:
            log.warning("Closed identities stay in the browser %r for now: %s", self._store.browser, error)

    async def remove(self, name: str) -> None:
        async with self._changing:
            jar = self.open.get(name)
            self.names.discard(name)
            await (self._close(jar) if jar else self._tidy())
            async with jar.saving if jar else asyncio.Lock():
                self._store.remove(name)

    async def _keep(self, *, is_untidy: bool = False) -> None:
        """Browsers tell of no change in a context's cookies, so we look."""
        if is_untidy:
            async with self._changing:
                await self._tidy()
        async with asyncio.TaskGroup() as group:
            tending: dict[CookieStore, asyncio.Task[None]] = {}
            while self.open:
                tabs = self._tabs_by_key()
                tending = {jar: task for jar, task in tending.items() if not task.done()}
                for jar in set(self.open.values()) - set(tending):
                    tending[jar] = group.create_task(self._tend(jar, tabs[jar.key]))
                self._note_open()
                await asyncio.sleep(COOKIES_S)
            self._keeper = None

    async def _tend(self, jar: CookieStore, tabs: list[Tab]) -> None:
        for tab in tabs:
            jar.visit(tab)
        if not (tabs or jar.entering):
            self._backend.delete_downloads(jar.handle)
        await self._backend.keep_linked(jar.key, jar.handle)
        now = time.monotonic()
        idle_s = 0 if jar.entering else now - jar.last_used
        if jar.session is None and idle_s < 2 * SETTLE_S:
            await self.save(jar, with_storage=idle_s >= SETTLE_S or now - jar.storage_stored >= STORAGE_S)
        elif jar.session is None and self._backend.in_memory and idle_s >= IDLE_S:
            if await self.save(jar, with_storage=True):
                await self._close_if_idle(jar)
        elif jar.session is not None and idle_s >= COOKIES_S and not (jar.session and self._is_kept(jar.session)):
            await self._close_if_idle(jar)

    async def _close_if_idle(self, jar: CookieStore) -> None:
        async with self._changing:
            if not (jar.entering or self._tabs_by_key()[jar.key]):
                await self._close(jar)

    def release(self) -> None:
        """The run is over."""
        self.open.clear()
        self._backend.release()
