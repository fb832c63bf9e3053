"""The `--nats` flags. Parsing them imports none of the fleet's code."""

import argparse
import os
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.options import NatsOptions

FILES = {
    "creds": "a NATS credentials file, or a user's seed",
    "ca": "the authority that signed the server's certificate",
    "cert": "a client certificate",
    "key": "that certificate's key",
}


def add_nats_arguments(parser: argparse.ArgumentParser, purpose: str) -> None:
    group = parser.add_argument_group("a fleet of machines")
    group.add_argument(
        "--nats",
        metavar="URL",
        help=f"{purpose}: nats://[USER[:PASSWORD]@]HOST[:PORT], or tls://, ws:// or wss://; the password may be in "
        "TABWARDEN_NATS_PASSWORD",
    )
    for name, meaning in FILES.items():
        group.add_argument(f"--nats-{name}", metavar="FILE", help=meaning)
    group.add_argument("--nats-tls-first", action="store_true", help="for a server with `handshake_first`")
    group.add_argument(
        "--nats-no-tls", action="store_true", help="allow a server without TLS, on a network that you trust"
    )


def nats_options(args: argparse.Namespace) -> NatsOptions | None:
    def path(name: str) -> str | None:
        given = getattr(args, f"nats_{name}")
        if given and args.nats is None:
            raise TabwardenError(f"--nats-{name} is for a fleet. Add `--nats URL`.")
        return str(Path(given).expanduser().absolute()) if given else None

    creds, ca, cert, key = map(path, FILES)
    if args.nats is None:
        return None
    password = os.environ.pop("TABWARDEN_NATS_PASSWORD", None)  # A hub and its browsers would inherit it.
    return NatsOptions(
        url=args.nats,
        password=password,
        creds=creds,
        ca=ca,
        cert=cert,
        key=key,
        tls_first=args.nats_tls_first,
        no_tls=args.nats_no_tls,
    )
