"""The hub's side of `tabwarden node`: the hub is a node for as long as that process stays connected."""

import asyncio

from tabwarden.daemon.connection import Connection
from tabwarden.daemon.served import Served
from tabwarden.errors import TabwardenError
from tabwarden.fleet.connection import dials_loopback
from tabwarden.fleet.node import Node
from tabwarden.options import ClientOptions, NatsOptions


async def serve_node(
    served: Served,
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
    hub = served.hub
    if served.node:
        raise TabwardenError(
            f"This hub is already the node {served.node.name}. Stop it, or set TABWARDEN_HOME to another folder."
        )
    paired = [pairing.name for pairing in hub.pairings.all() if not pairing.launched]
    if wanted := options.get("browser"):
        if not (pairing := hub.pairings.find(wanted)):
            raise TabwardenError(f"No browser is paired as {wanted!r}. Paired: {', '.join(paired) or 'none'}.")
        options["browser"] = pairing.name
    connection.accept()

    def say(text: str) -> None:
        connection.tell({"say": text, "draining": served.node.is_draining if served.node else draining})

    if not paired and not options.get("launch"):
        options = {**options, "launch": "chromium"}
        say("No browser is paired, so this node launches one of its own, without your logins.")
    options["remote"] = not dials_loopback(nats)
    own = served.guard.open_session(f"node-{name}", options)
    try:
        node = served.node = Node(served, served.identities, served.passwords, own, name, labels, nats, say)
        node.is_draining = draining
        if options.get("launch"):
            await asyncio.shield(hub.launcher.launch(own))
        await _run(node, connection, is_patient=resumed)
        connection.accept(f"Node {name} has left the fleet.")
    finally:
        if served.node:
            served.node.has_left.set()
        served.node = None
        await served.guard.close_session(own)


async def _run(node: Node, connection: Connection, *, is_patient: bool) -> None:
    async def obey() -> None:
        async for _line in connection:
            node.is_leaving = True

    tasks = running, _ = asyncio.create_task(node.run(is_patient=is_patient)), asyncio.create_task(obey())
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    if not running.cancelled():
        running.result()
