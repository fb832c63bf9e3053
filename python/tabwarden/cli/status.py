"""`tabwarden status`."""

import argparse
import json
from typing import Any

from tabwarden.cli.nats import add_nats_arguments, nats_options
from tabwarden.server.address import connect_if_running
from tabwarden.state.home import find_home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_nats_arguments(parser, "show the nodes of the fleet there")


def run(args: argparse.Namespace) -> None:
    if nats := nats_options(args):
        from tabwarden.fleet.status import show_fleet

        show_fleet(nats, as_json=args.json)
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
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, highlight=False, emoji=False)
    policy = status["policy"] or {"path": "none", "error": None}
    lost = status["audit"]["lostLines"]
    for line in (
        f"Hub {status['version']}, process {status['pid']}, up {status['uptimeSeconds']} s, "
        f"{status['memoryBytes'] >> 20} MiB, {status['calls']} calls",
        f"Browsers: {', '.join(status['browsers']) or 'none connected'}",
        f"HTTP: {', '.join(status['http']) or 'off'}",
        f"Fleet: {'node {name} at {nats}, {state}'.format(**node) if (node := status.get('node')) else 'none'}",
        f"Home policy: {policy['error'] or policy['path']}",
        f"Audit log: {status['audit']['path']}{f' ({lost} lines lost)' if lost else ''}",
    ):
        console.print(line, soft_wrap=True)
    sessions = [
        (row["id"], row["token"], row["callsInFlight"], row["policy"], row["cwd"]) for row in status["sessions"]
    ]
    tabs = [
        (
            f"{row['owner'] or 'nobody'}{'' if row['ownerPresent'] or not row['owner'] else ' (gone)'}",
            row["browser"],
            f"{row['safeUrl']}{' (shared)' if row['shared'] else ''}",
            "busy" if row["callsInFlight"] else f"{row['idleSeconds']} s",
        )
        for row in status["tabs"]
    ]
    for headings, rows in (
        (("Session", "Token", "Calls", "Policy", "Folder"), sessions),
        (("Tab of", "Browser", "At", "Idle"), tabs),
    ):
        table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
        for row in rows:
            table.add_row(*("-" if cell is None else str(cell) for cell in row))
        if rows:
            console.print("", table)
