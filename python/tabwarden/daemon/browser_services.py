"""What `setup` and `doctor` ask of the hub."""

import asyncio
from dataclasses import asdict

from tabwarden.daemon.connection import Connection
from tabwarden.daemon.served import Served
from tabwarden.hub.doctor import examine

REPORT_S = 0.25


async def report_browsers(served: Served, connection: Connection) -> None:
    """Reports the connected browsers periodically until the client disconnects, which keeps the hub running."""
    connection.accept({"port": served.hub.listener.port})
    gone = asyncio.ensure_future(connection.next_line())
    while not gone.done():
        connection.tell(list(served.hub.browsers.links))
        await asyncio.wait([gone], timeout=REPORT_S)


async def unpair(served: Served, connection: Connection, *, names: list[str]) -> None:
    for name in names:
        served.hub.browsers.drop(name, "unpaired")
    connection.accept()


async def remove_identity(served: Served, connection: Connection, *, browser: str, name: str) -> None:
    connection.accept(await served.identities.remove(browser, name))


async def doctor(served: Served, connection: Connection, *, browser: str | None) -> None:
    connection.accept([asdict(finding) for finding in await examine(served.hub, browser)])
