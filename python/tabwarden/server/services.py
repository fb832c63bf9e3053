"""What a process on this machine can ask of the hub, over its socket."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from tabwarden.errors import TabwardenError
from tabwarden.hub.hub import Hub
from tabwarden.hub.status import status_of
from tabwarden.options import ClientOptions
from tabwarden.server.browser_services import doctor, report_browsers, unpair
from tabwarden.server.client import Client
from tabwarden.server.http.settings import HttpSettings
from tabwarden.server.loading import loading_sdk
from tabwarden.state.keys import load_guard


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


async def report_status(hub: Hub, client: Client) -> None:
    client.accept(status_of(hub))


async def reload_key(hub: Hub, client: Client) -> None:
    hub.gate.guard = load_guard(hub.home)
    client.accept()


SERVICES: dict[str, Callable[..., Awaitable[None]]] = {"mcp": serve_mcp, "http": serve_http}
SERVICES |= {"browsers": report_browsers, "unpair": unpair, "doctor": doctor}
SERVICES |= {"status": report_status, "reload_key": reload_key}
SERVICES |= {"node": serve_node, "drain": drain_node}
