"""What the command line asks of a running hub."""

from typing import TYPE_CHECKING

from tabwarden.hub.hub import Hub
from tabwarden.hub.status import status_of
from tabwarden.state.keys import load_guard

if TYPE_CHECKING:
    from tabwarden.server.services import Client


async def report_status(hub: Hub, client: "Client") -> None:
    client.accept(status_of(hub))


async def reload_key(hub: Hub, client: "Client") -> None:
    hub.gate.guard = load_guard(hub.home)
    client.accept()
