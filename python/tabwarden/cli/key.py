"""`tabwarden key`."""

import argparse

from tabwarden.daemon.address import connect_if_running
from tabwarden.state.home import find_home
from tabwarden.state.keys import replace_key
from tabwarden.state.locks import locked


def add_arguments(parser: argparse.ArgumentParser) -> None:
    rotate = parser.add_subparsers(dest="action", required=True).add_parser("rotate", help="replace the key")
    rotate.add_argument(
        "--keep-receipts", action="store_true", help="go on accepting the last key's receipts, until the next rotation"
    )


def run(args: argparse.Namespace) -> None:
    home = find_home()
    with locked(home / "start.lock"):  # Without the lock, a starting hub could read the old key and miss the reload.
        replace_key(home, keep_last=args.keep_receipts)
        if hub := connect_if_running(home, "reload_key"):
            hub.close()
    ended = "Every receipt has ended. A session gets new ones for its own tabs from safari_list_tabs."
    print(f"The key is replaced. {'Receipts of the last key still hold.' if args.keep_receipts else ended}")
