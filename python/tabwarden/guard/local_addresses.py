"""Keeps callers from other machines off this machine's loopback and link-local addresses.

The policy denies the origins that spell such an address. This adds the names that resolve to one, and the proxy that
checks each connection of a launched browser.
"""

import asyncio
import time
from collections.abc import Callable, Collection
from functools import partial

from tabwarden.addresses import host_and_port, is_local
from tabwarden.browsers.launch import Processes
from tabwarden.browsers.proxy import Proxy, resolve
from tabwarden.core import Origin
from tabwarden.errors import Refusal
from tabwarden.guard import refusals
from tabwarden.guard.policy.rules import Policy
from tabwarden.guard.sessions import Session

REMEMBER_S = 60
MAX_REMEMBERED = 4096

_lookups: dict[str, tuple[float, asyncio.Task[list[str]]]] = {}


async def require_not_local(policy: Policy, origin: Origin, closing_receipt: str | None = None) -> None:
    if policy.is_remote and origin.serialized:
        host, port = host_and_port(origin.serialized)
        addresses = await _addresses_of(host)
        closed = [each for each in addresses if is_local(each) and not policy.names(host, each, port)]
        # `localhost` has two addresses, and a policy that names one of them means the service.
        if closed and len(closed) == sum(map(is_local, addresses)):
            raise refusals.local_address(origin, closed[0], closing_receipt)


async def _addresses_of(host: str) -> list[str]:
    if host not in _lookups or _lookups[host][0] < time.monotonic():
        if len(_lookups) >= MAX_REMEMBERED:
            _lookups.clear()
        _lookups[host] = time.monotonic() + REMEMBER_S, asyncio.create_task(resolve(host))
    return await asyncio.shield(_lookups[host][1])


class Proxies:
    """The proxies of the launched browsers that serve other machines, by browser."""

    def __init__(self, processes: Processes, sessions_of: Callable[[str], Collection[Session]]) -> None:
        self._processes = processes
        self._sessions_of = sessions_of
        self._by_browser: dict[str, Proxy] = {}

    def __contains__(self, browser: str) -> bool:
        return browser in self._by_browser

    def open(self, browser: str, port: int = 0) -> int:
        """Returns the port. Raises OSError if it is taken."""
        if browser not in self:
            self._by_browser[browser] = Proxy(port, partial(self._permits, browser), self._processes.is_same_user)
        return self._by_browser[browser].port

    async def close(self, browser: str) -> None:
        if proxy := self._by_browser.pop(browser, None):
            await proxy.close()

    def _permits(self, browser: str, host: str, address: str, port: int) -> bool:
        """A connection doesn't say whose tab made it, so an address that is named for one caller is open."""
        if not is_local(address):
            return True
        policies = {(each.options.get("policy"), each.token): each.policy for each in self._sessions_of(browser)}
        try:
            return any(policy.names(host, address, port) for policy in policies.values())
        except Refusal:  # A broken policy opens nothing.
            return False
