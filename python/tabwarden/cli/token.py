"""`tabwarden token`."""

import argparse
import sys

from tabwarden.state.home import find_home
from tabwarden.state.tokens import Tokens


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("add", help="make a token, and print it").add_argument("name")
    actions.add_parser("list", help="print the tokens' names")
    actions.add_parser("revoke", help="refuse a token from the next request on").add_argument("name")


def run(args: argparse.Namespace) -> None:
    tokens = Tokens(find_home())
    if args.action == "add":
        print(tokens.add(args.name))
        print("Send it as `Authorization: Bearer TOKEN`. It can't be shown again.", file=sys.stderr)
    elif args.action == "revoke":
        tokens.revoke(args.name)
    else:
        for name in tokens.names():
            print(name)
