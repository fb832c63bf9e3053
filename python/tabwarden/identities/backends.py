"""The two ways in which browsers separate cookie stores: Chromium's contexts, and Firefox's containers."""

import asyncio
import json
import logging
import shutil
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from tabwarden.bridge.link import Link
from tabwarden.bridge.protocol import link_name
from tabwarden.browsers.proxy import HOST, Route
from tabwarden.contract import identities as commands
from tabwarden.errors import BrowserError
from tabwarden.guard.plugins import TabLocation
from tabwarden.hub.browsers import Browsers
from tabwarden.hub.hub import Hub
from tabwarden.identities import site_storage
from tabwarden.identities.contexts import Contexts
from tabwarden.identities.cookies import for_chromium, for_firefox
from tabwarden.identities.site_storage import SiteStorage
from tabwarden.identities.storage import Cookie, Login, Settings
from tabwarden.state.ports import bridge_ports

log = logging.getLogger(__name__)

ANSWER_S = 20


class Backend(Protocol):
    """One browser's cookie stores. A handle is the browser's id for a store."""

    in_memory: bool
    """Whether stores live in memory only, so that the hub must save their site storage."""

    def location_of(self, key: str, handle: str) -> TabLocation: ...

    def convert_cookie(self, cookie: Cookie) -> Cookie:
        """Converts one of Playwright's cookies to this browser's format."""

    async def open(self, key: str, login: Login, proxy_port: int | None) -> tuple[str, list[str]]:
        """Returns the handle, and what the browser refused to restore."""

    async def on_last_proxy_closed(self) -> None: ...

    async def cookies(self, handle: str) -> list[Cookie] | None:
        """Returns the store's cookies, or None if the store is gone."""

    async def storage(self, handle: str, origins: list[str]) -> dict[str, SiteStorage]: ...

    async def origins(self, handle: str) -> list[str]:
        """Returns the origins whose storage the browser has on disk."""

    async def remove_unused(self, open_stores: dict[str, str], stored: set[str]) -> None:
        """Removes the browser's stores that are neither open nor stored. `open_stores` maps keys to handles."""

    async def keep_linked(self, key: str, handle: str) -> None:
        """Restarts the extension's worker in a cookie store, if the worker has stopped."""

    def delete_downloads(self, handle: str) -> None:
        """Deletes the uncollected downloads of a store that has no tab, where the extension can't."""

    def release(self) -> None: ...


class ContextBackend:
    in_memory = True

    def __init__(self, hub: Hub, browser: str, downloads: Path) -> None:
        self._browsers = hub.browsers
        self._launcher = hub.launcher
        self._home = hub.home
        self._browser = browser
        self._downloads = downloads
        self._is_released = False
        self._missing: set[str] = set()
        """The contexts that had no link at the last check."""

    async def _connected(self) -> Contexts:
        devtools = None if self._is_released else await self._launcher.devtools_of(self._browser)
        if not devtools or self._is_released:  # The pipes may belong to the browser's next run by now.
            raise BrowserError("closed", "The browser has quit.")
        return Contexts(devtools, self._downloads)

    def location_of(self, key: str, handle: str) -> TabLocation:
        return TabLocation(link_name(self._browser, key), identity=key)

    def convert_cookie(self, cookie: Cookie) -> Cookie:
        return for_chromium(cookie)

    async def open(self, key: str, login: Login, proxy_port: int | None) -> tuple[str, list[str]]:
        route = None
        if proxy_port:
            route = Route(proxy_port, [f"{HOST}:{port}" for port in bridge_ports(self._home)])
            await self._limit_webrtc(is_on=True)
        return await (await self._connected()).open(key, login, route)

    async def on_last_proxy_closed(self) -> None:
        await self._limit_webrtc(is_on=False)

    async def _limit_webrtc(self, *, is_on: bool) -> None:
        await _link_to(self._browsers, self._browser).send(commands.LIMIT_WEBRTC, commands.Limit(is_on=is_on), ANSWER_S)

    async def cookies(self, handle: str) -> list[Cookie] | None:
        return await (await self._connected()).cookies(handle)

    async def storage(self, handle: str, origins: list[str]) -> dict[str, SiteStorage]:
        async with (await self._connected()).storage_page(handle) as call:
            return await site_storage.read(call, origins)

    async def origins(self, handle: str) -> list[str]:
        return []

    async def remove_unused(self, open_stores: dict[str, str], stored: set[str]) -> None:
        contexts = await self._connected()
        for context in set(await contexts.all()) - set(open_stores.values()):
            await contexts.close(context)
        link = _link_to(self._browsers, self._browser)
        await link.send(commands.KEEP_CONTEXTS, commands.Keep(names=list(open_stores)), ANSWER_S)

    async def keep_linked(self, key: str, handle: str) -> None:
        links = self._browsers.links
        if link_name(self._browser, key) in links:
            self._missing.discard(handle)
        elif handle not in self._missing:  # The worker of a new context is still starting.
            self._missing.add(handle)
        elif self._browser in links:
            try:
                await (await self._connected()).start_worker(handle)
            except BrowserError as error:
                log.warning("Could not restart the extension for the identity %r: %s", key, error)

    def delete_downloads(self, handle: str) -> None:
        shutil.rmtree(self._downloads / handle, ignore_errors=True)

    def release(self) -> None:
        self._is_released = True


class ContainerBackend:
    in_memory = False

    def __init__(self, hub: Hub, browser: str) -> None:
        self._browsers = hub.browsers
        self._browser = browser
        self._firefox = hub.launcher.firefox_of(browser)
        """None for a paired Firefox, whose identities have no settings, and whose storage is out of reach."""

    @property
    def _link(self) -> Link:
        return _link_to(self._browsers, self._browser)

    def location_of(self, key: str, handle: str) -> TabLocation:
        return TabLocation(self._browser, handle, key)

    def convert_cookie(self, cookie: Cookie) -> Cookie:
        return for_firefox(cookie)

    async def open(self, key: str, login: Login, proxy_port: int | None) -> tuple[str, list[str]]:
        request = commands.OpenContainer(name=key, cookies=login.cookies, is_new=login.is_pending)
        opened = await self._link.send(commands.OPEN, request, ANSWER_S)
        handle, refused = opened["container"], opened["refusedCookies"]
        if login.settings != Settings() or self._firefox:  # The container may still have earlier settings.
            settings = {**login.settings.overrides(), "proxyPort": proxy_port}
            await self._run("configureContainer", _number_of(handle), settings)
        problems = await site_storage.restore(partial(self._call_site_storage, handle), login)
        return handle, [f"the browser refused {refused} cookies", *problems] if refused else problems

    async def on_last_proxy_closed(self) -> None:
        pass

    async def cookies(self, handle: str) -> list[Cookie] | None:
        return await self._link.send(commands.COOKIES, commands.Container(container=handle), ANSWER_S)

    async def storage(self, handle: str, origins: list[str]) -> dict[str, SiteStorage]:
        return await site_storage.read(partial(self._call_site_storage, handle), origins) if self._firefox else {}

    async def origins(self, handle: str) -> list[str]:
        return json.loads(await self._run("originsIn", _number_of(handle))) if self._firefox else []

    async def _call_site_storage(self, handle: str, function: str, origin: str, *arguments: object) -> Any:
        source = await asyncio.to_thread(site_storage.SCRIPT.read_text)
        return json.loads(await self._run("callSiteStorage", source, _number_of(handle), origin, function, arguments))

    async def _run(self, function: str, *arguments: object) -> str:
        if not self._firefox:
            raise BrowserError("failed", "Its settings or its stored storage need a launched browser.")
        return str(await self._firefox.run(function, *arguments))

    async def remove_unused(self, open_stores: dict[str, str], stored: set[str]) -> None:
        await self._link.send(commands.KEEP_ONLY, commands.Keep(names=[*open_stores, *stored]), ANSWER_S)

    async def keep_linked(self, key: str, handle: str) -> None:
        pass

    def delete_downloads(self, handle: str) -> None:
        pass

    def release(self) -> None:
        pass


def _number_of(container: str) -> int:
    return int(container.removeprefix("firefox-container-"))


def _link_to(browsers: Browsers, name: str) -> Link:
    """Returns a link without waiting. A failed wait would stop the browser, which waits for its stores."""
    if link := browsers.links.get(name):
        return link
    raise BrowserError("unreachable", f"The browser {name!r} is not connected.")
