"""`tabwarden status --nats URL`: the nodes that answer a roll call."""

import asyncio
import json
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from tabwarden.fleet.dispatcher import Dispatcher
from tabwarden.options import NatsOptions

HEADINGS = ("Node", "State", "Tabs", "Browsers", "Labels", "Version")


async def _survey(nats: NatsOptions) -> list[dict[str, Any]]:
    dispatcher = Dispatcher(nats)
    async with dispatcher.connected():
        await dispatcher.gather()
        return dispatcher.roster.describe()


def show_fleet(nats: NatsOptions, *, as_json: bool) -> None:
    nodes = asyncio.run(_survey(nats))
    if as_json or not nodes:
        print(json.dumps({"nodes": nodes}, indent=2) if as_json else "No node answers.")
        return
    table = Table(*(Column(heading, overflow="fold") for heading in HEADINGS), box=None, pad_edge=False)
    for node in nodes:
        cells = (
            node["node"],
            f"{node['state']} {node.get('cause', '')}",
            node.get("tabs", "-"),
            ", ".join(f"{one['name']}{'' if one['ready'] else ' (not connected)'}" for one in node["browsers"]),
            " ".join(f"{key}={value}" for key, value in node.get("labels", {}).items()),
            node.get("version", "-"),
        )
        # What a node says of itself must not steer the terminal.
        table.add_row(*("".join(filter(str.isprintable, str(cell))) for cell in cells))
    Console(markup=False, highlight=False, emoji=False).print(table)
