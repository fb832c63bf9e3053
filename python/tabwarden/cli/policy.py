"""`tabwarden policy`."""

import argparse
import sys
from pathlib import Path

from tabwarden.core import Origin
from tabwarden.errors import TabwardenError
from tabwarden.policy.file import ACCESS_NAMES, read_policy
from tabwarden.policy.rules import HOME_POLICY, Policies
from tabwarden.state.home import find_home
from tabwarden.state.tokens import Tokens, token_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", metavar="URL", nargs="*", help="print the decision for each")
    parser.add_argument("--policy", metavar="FILE", help="a client's own policy, on top of the global policy.toml")
    parser.add_argument("--ask", action="store_true", help="decide for a client with --ask")
    parser.add_argument("--token", metavar="NAME", help="decide for a client with this token")


def run(args: argparse.Namespace) -> None:
    home = find_home()
    own = Path(args.policy).expanduser() if args.policy else None
    paths = [*home.glob(HOME_POLICY), *([own] if own else [])]
    if not paths and not args.ask:
        print(f"There is no {home / HOME_POLICY}, so every site is allowed.", file=sys.stderr)
    for path in paths:
        unknown = set(read_policy(path, ask=args.ask and path == own).by_token) - set(Tokens(home).names())
        remark = f", but there is no token {', '.join(sorted(unknown))}" if unknown else ""
        print(f"{path} is valid{remark}.", file=sys.stderr)
    policy = Policies(home).over(str(own) if own else None, args.token and token_name(args.token), ask=args.ask)
    for url in args.urls:
        origin = Origin.parse(url if "://" in url else f"https://{url}")
        if origin.kind != "web":
            raise TabwardenError(f"{url[:100]!r} is no http(s) URL.")
        print("ask" if policy.must_ask(origin) else ACCESS_NAMES[policy.decide(origin)], origin)
