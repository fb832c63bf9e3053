"""The hub's side of `tabwarden node`: the hub is a node for as long as that process stays connected."""

import asyncio

from tabwarden.daemon.application import Application
from tabwarden.daemon.connection import Connection
from tabwarden.errors import TabwardenError
from tabwarden.fleet.connection import dials_loopback
from tabwarden.fleet.node import Node
from tabwarden.options import ClientOptions, NatsOptions


async def serve_node(
    app: Application,
    connection: Connection,
    *,
    name: str,
    labels: dict[str, str],
    nats: NatsOptions,
    options: ClientOptions,
    resumed: bool,
    draining: bool,
) -> None:
    """Sends `{"say": …}` lines, and at the end `{"result": …}` or `{"error": …}`. Any line received means leave."""
    hub = app.hub
    if app.node:
        raise TabwardenError(
            f"This hub is already the node {app.node.name}. Stop it, or set TABWARDEN_HOME to another folder."
        )
    paired = [pairing.name for pairing in hub.pairings.all() if not pairing.launched]
    if wanted := options.get("browser"):
        if not (pairing := hub.pairings.find(wanted)):
            raise TabwardenError(f"No browser is paired as {wanted!r}. Paired: {', '.join(paired) or 'none'}.")
        options["browser"] = pairing.name
    connection.accept()

    def say(text: str) -> None:
        connection.send_message({"say": text, "draining": app.node.is_draining if app.node else draining})

    if not paired and not options.get("launch"):
        options = {**options, "launch": "chromium"}
        say("No browser is paired, so this node launches one of its own, without your logins.")
    options["remote"] = not dials_loopback(nats)
    own = app.guard.open_session(f"node-{name}", options)
    try:
        node = app.node = Node(app, app.identities, app.passwords, own, name, labels, nats, say)
        node.is_draining = draining
        if options.get("launch"):
            await asyncio.shield(hub.launcher.launch(own))
        await _run(node, connection, retry_connect=resumed)
        connection.accept(f"Node {name} has left the fleet.")
    finally:
        if app.node:
            app.node.has_left.set()
        app.node = None
        await app.guard.close_session(own)


async def _run(node: Node, connection: Connection, *, retry_connect: bool) -> None:
    async def watch_for_leave() -> None:
        async for _line in connection:
            node.is_leaving = True

    tasks = running, _ = (
        asyncio.create_task(node.run(retry_connect=retry_connect)),
        asyncio.create_task(watch_for_leave()),
    )
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    if not running.cancelled():
        running.result()
