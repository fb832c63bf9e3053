"""`tabwarden secret`."""

import argparse
import getpass
import sys

from tabwarden.names import secret_name
from tabwarden.secrets.keychain import Keychain, origin_patterns
from tabwarden.state.home import find_home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    add = actions.add_parser("add", help="store a value, asked for or read from standard input, in the keychain")
    add.add_argument("name")
    add.add_argument("--origin", action="append", required=True, help="where it may be typed; repeatable")
    actions.add_parser("list", help="print the names and origins")
    actions.add_parser("remove", help="remove a secret from the keychain").add_argument("name")


def run(args: argparse.Namespace) -> None:
    keychain = Keychain(find_home())
    if args.action == "add":
        name = secret_name(args.name)
        patterns = origin_patterns(name, args.origin)
        value = getpass.getpass(f"Value of {name}: ") if sys.stdin.isatty() else sys.stdin.read().rstrip("\r\n")
        keychain.add(name, patterns, value)
        print(f"Agents can type {{{{secret:{name}}}}} on {', '.join(patterns)}.")
    elif args.action == "remove":
        keychain.remove(secret_name(args.name))
    else:
        for name, patterns in keychain.origins().items():
            print(name, *patterns)
