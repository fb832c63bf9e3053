"""What a process on this machine can ask of the hub, over its socket."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

from pydantic_core import to_json

from tabwarden.core import __version__
from tabwarden.errors import TabwardenError
from tabwarden.hub.hub import Hub
from tabwarden.options import ClientOptions
from tabwarden.server.browser_services import doctor, report_browsers, unpair
from tabwarden.server.http.settings import HttpSettings
from tabwarden.server.hub_services import reload_key, report_status
from tabwarden.server.loading import loading_sdk


class Client:
    """A connection, in the shape of the text files that the SDK's stdio transport reads and writes.

    The SDK's own files take three thread hops for each call.
    """

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self.version = __version__

    @property
    def notices(self) -> list[str]:
        """What the agents of a process that has outlived an upgrade should hear, once."""
        if self.version == __version__:
            return []
        return [f"Tabwarden is now {__version__}, and this server is {self.version}. Restart it for any new tools."]

    def tell(self, message: dict[str, object]) -> None:
        if not self._writer.is_closing():
            self._writer.write(to_json(message) + b"\n")

    def accept(self, result: object = None) -> None:
        self.tell({"result": result})

    def refuse(self, reason: str) -> None:
        self.tell({"error": reason})

    async def next_line(self) -> bytes:
        return await self._reader.readuntil()

    async def __aiter__(self) -> AsyncIterator[str]:
        try:
            while line := await self._reader.readline():
                yield line.decode(errors="replace")
        except ConnectionError:
            return

    async def write(self, text: str) -> None:
        if not self._writer.is_closing():
            self._writer.write(text.encode())

    async def flush(self) -> None:
        try:
            await self._writer.drain()
        except ConnectionError:
            self._writer.close()  # Which ends the reading too.


async def serve_mcp(hub: Hub, client: Client, *, session: str, options: ClientOptions, resumed: bool) -> None:
    opened = hub.open_session(session, options)
    opened.has_had_tab, opened.notices = resumed, client.notices
    try:
        # Importing the SDK takes about as long as starting a browser, so the browser gets a head start.
        await asyncio.sleep(0)
        with loading_sdk():
            from tabwarden.server.stdio import StdioServer
            from tabwarden.tools.dispatch import call_tool

        server = StdioServer(client, options, partial(call_tool, hub, opened))
        client.accept()
        await server.run()
    finally:
        await hub.close_session(opened)


async def serve_http(hub: Hub, client: Client, *, settings: HttpSettings, options: ClientOptions) -> None:
    own = hub.open_session(settings["id"], options)  # Makes no calls, but has the browser that all its sessions share.
    try:
        await asyncio.sleep(0)
        with loading_sdk():
            from tabwarden.server.http.in_hub import serve

        await serve(hub, client, settings, options)
    finally:
        await hub.close_session(own)


async def serve_node(hub: Hub, client: Client, **hello: Any) -> None:
    from tabwarden.fleet import service

    await service.serve_node(hub, client, **hello)


async def drain_node(hub: Hub, client: Client) -> None:
    if not (node := hub.node):
        raise TabwardenError("This home is not in a fleet, so there is nothing to drain.")
    client.accept(node.drain())
    await node.has_left.wait()
    client.accept()


SERVICES: dict[str, Callable[..., Awaitable[None]]] = {"mcp": serve_mcp, "http": serve_http}
SERVICES |= {"browsers": report_browsers, "unpair": unpair, "doctor": doctor}
SERVICES |= {"status": report_status, "reload_key": reload_key}
SERVICES |= {"node": serve_node, "drain": drain_node}
