"""What `setup` and `doctor` ask of the hub."""

import asyncio
from dataclasses import asdict

from tabwarden.browsers.install import is_outdated
from tabwarden.hub.doctor import examine
from tabwarden.hub.hub import Hub
from tabwarden.server.client import Client

REPORT_S = 0.25


async def report_browsers(hub: Hub, client: Client) -> None:
    """Keeps saying which browsers are connected, and so keeps the hub running, until the client goes."""
    client.accept({"port": hub.listener.port})
    gone = asyncio.ensure_future(client.next_line())
    while not gone.done():
        links = hub.browsers.links.items()
        connected = {name: {"outdated": is_outdated(link.introduction.version)} for name, link in links}
        client.tell(connected)
        await asyncio.wait([gone], timeout=REPORT_S)


async def unpair(hub: Hub, client: Client, *, names: list[str]) -> None:
    for name in names:
        hub.browsers.unpair(name)
    client.accept()


async def doctor(hub: Hub, client: Client, *, browser: str | None) -> None:
    client.accept([asdict(finding) for finding in await examine(hub, browser)])
