"""`tabwarden status`."""

import argparse
import asyncio
import json
from typing import Any

from tabwarden.cli.nats import add_nats_arguments, nats_options
from tabwarden.cli.tables import print_table
from tabwarden.daemon.address import connect_if_running
from tabwarden.options import NatsOptions
from tabwarden.state.home import find_home

SESSION_HEADINGS = ("Agent", "Session", "Token", "Calls", "Failed", "Running", "Policy", "Folder")
SESSION_KEYS = ("name", "id", "token", "calls", "failedCalls", "callsInFlight", "policy", "cwd")
TAB_HEADINGS = ("Tab of", "Browser", "At", "Idle")
NODE_HEADINGS = ("Node", "State", "Tabs", "Browsers", "Labels", "Version")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_nats_arguments(parser, "show the nodes of the fleet there")


def run(args: argparse.Namespace) -> None:
    if nats := nats_options(args):
        _show_fleet(asyncio.run(_list_nodes(nats)), as_json=args.json)
        return
    home = find_home()
    hub = connect_if_running(home, "status")
    status = {"home": str(home), **(hub.result if hub else {"running": False, "sessions": [], "tabs": []})}
    if args.json:
        print(json.dumps(status, indent=2))
    elif hub:
        _show(status)
    else:
        print(f"No hub is running in {home}. The next client starts one.")


def _show(status: dict[str, Any]) -> None:
    policy = status["policy"] or {"path": "none", "error": None}
    lost = status["audit"]["lostLines"]
    browsers = [f"{name}{' (paused by the user)' * (name in status['paused'])}" for name in status["browsers"]]
    for line in (
        f"Hub {status['version']}, process {status['pid']}, up {status['uptimeSeconds']} s, "
        f"{status['memoryBytes'] >> 20} MiB, {status['calls']} calls",
        f"Browsers: {', '.join(browsers) or 'none connected'}",
        f"HTTP: {', '.join(status['http']) or 'off'}",
        f"Fleet: {'node {name} at {nats}, {state}'.format(**node) if (node := status['node']) else 'none'}",
        f"Global policy: {policy['error'] or policy['path']}",
        f"Audit log: {status['audit']['path']}{f' ({lost} lines lost)' if lost else ''}",
    ):
        print(line)
    for trace in status["traces"]:
        print(f"Trace: {trace['folder']}", *[f"({trace['lostRecords']} records lost)"] * bool(trace["lostRecords"]))
    sessions = [[*map(row.get, SESSION_KEYS)] for row in status["sessions"]]
    tabs = [
        (
            row["ownerName"]
            or f"{row['owner'] or 'nobody'}{'' if row['ownerPresent'] or not row['owner'] else ' (gone)'}",
            row["browser"],
            f"{row['safeUrl']}{' (shared)' if row['shared'] else ''}",
            "busy" if row["callsInFlight"] else f"{row['idleSeconds']} s",
        )
        for row in status["tabs"]
    ]
    for headings, rows in (SESSION_HEADINGS, sessions), (TAB_HEADINGS, tabs):
        if rows:
            print()
            print_table(headings, rows)


async def _list_nodes(nats: NatsOptions) -> list[dict[str, Any]]:
    """The nodes that answer discovery."""
    from tabwarden.fleet.sender import Sender

    sender = Sender(nats)
    async with sender.connected():
        await sender.gather()
        return sender.roster.describe()


def _show_fleet(nodes: list[dict[str, Any]], *, as_json: bool) -> None:
    if as_json or not nodes:
        print(json.dumps({"nodes": nodes}, indent=2) if as_json else "No node answers.")
        return
    rows = [
        (
            node["node"],
            f"{node['state']} {node.get('cause', '')}",
            node.get("tabs"),
            ", ".join(f"{one['name']}{'' if one['ready'] else ' (not connected)'}" for one in node["browsers"]),
            " ".join(f"{key}={value}" for key, value in node.get("labels", {}).items()),
            node.get("version"),
        )
        for node in nodes
    ]
    print_table(NODE_HEADINGS, rows)
