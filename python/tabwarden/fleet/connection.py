"""Connecting to NATS.

The client's own reconnection is off: it would send what it had buffered, long after the caller was told that the
outcome is unknown. Each connection is a new client instead.
"""

import asyncio
import logging
import random
import re
import ssl
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from aiohttp import ClientError
from nats.aio.client import Client, RawCredentials
from nats.errors import Error as NatsError
from nats.errors import SecureConnWantedError

from tabwarden.addresses import is_loopback
from tabwarden.errors import TabwardenError
from tabwarden.options import NatsOptions, env_number

log = logging.getLogger(__name__)

TICK_S = 0.25
HEARTBEAT_S = 2.0
DEFAULT_SILENCE_S = 10
CONNECT_S = 10
MAX_RETRY_S = 1.0
SCHEMES = ("nats", "tls", "ws", "wss")

Value = TypeVar("Value")


def silence_limit() -> float:
    """How long a node or a gateway may be silent before its peer considers it gone."""
    return env_number("TABWARDEN_FLEET_TIMEOUT", DEFAULT_SILENCE_S, minimum=2 * HEARTBEAT_S)


class Connector:
    def __init__(self, options: NatsOptions, name: str) -> None:
        self._name = name
        self._servers = _servers_of(options)
        self._options = options
        self._security()  # Reports bad TLS or credential options at once.
        self._last: tuple[Client, dict[str, Any]] | None = None
        self._discovered: list[dict[str, Any]] = []
        self.address = ", ".join(server["servers"] for server in self._servers)
        """The servers' URLs without credentials, for messages."""

    def _security(self) -> dict[str, Any]:
        """Read for each connection, since credentials and certificates are replaced while a node runs."""
        options = self._options
        return {
            **_tls(options),
            **_signing(options.get("creds")),
            "tls_handshake_first": bool(options.get("tls_first")),
        }

    def _discover(self) -> None:
        """The other members of the cluster, as the last server named them. They take the same credentials."""
        if self._last and (members := self._last[0].discovered_servers):
            server = self._last[1]
            # Members are named by address, and their certificates are for the cluster's name.
            name = server.get("tls_hostname") or urlsplit(server["servers"]).hostname
            self._discovered = [{**server, "servers": member.geturl(), "tls_hostname": name} for member in members]

    async def connect(self) -> Client:
        self._discover()
        problems = []
        for server in [*random.sample(self._servers, len(self._servers)), *self._discovered]:
            try:
                self._last = await self._connect_to(server), server
                return self._last[0]
            except TabwardenError as error:
                problems.append(str(error))
        raise TabwardenError(" ".join(problems))

    async def reconnect(self) -> Client:
        """Retries with backoff until it connects."""
        delay, said = 0.05, ""
        while True:
            await asyncio.sleep(random.uniform(delay / 2, delay))
            try:
                return await self.connect()
            except TabwardenError as error:
                if said != str(error):
                    log.warning("%s Trying again.", said := str(error))
            delay = min(delay * 1.5, MAX_RETRY_S)

    async def _connect_to(self, server: dict[str, Any]) -> Client:
        client = Client()
        errors: list[Exception] = []

        async def on_error(error: Exception) -> None:
            if client.is_connected:
                log.warning("%s", error)
            else:
                errors.append(error)

        security = self._security()
        if not (self._options.get("no_tls") or is_loopback(urlsplit(server["servers"]).hostname)):
            security.setdefault("tls", ssl.create_default_context())  # The client then sends nothing unencrypted.
        try:
            await client.connect(
                **server,
                **security,
                name=self._name,
                error_cb=on_error,
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                connect_timeout=CONNECT_S,
                ping_interval=int(HEARTBEAT_S),
                max_outstanding_pings=int(silence_limit() / HEARTBEAT_S),
                no_echo=True,
                # Then `publish` never waits, so no cancellation can leave it unclear what was sent.
                pending_size=0,
            )
        except (NatsError, OSError, ClientError) as error:
            await close(client)
            cause = _explain(errors[0] if errors else error)
            raise TabwardenError(f"Cannot connect to NATS at {server['servers']}: {cause}") from None
        return client


def dials_loopback(options: NatsOptions) -> bool:
    return all(is_loopback(urlsplit(server["servers"]).hostname or "") for server in _servers_of(options))


def listens_on_loopback(client: Client) -> bool:
    """Whether the server says that it listens there alone, and is in no cluster."""
    greeting = client._server_info  # noqa: SLF001 (the client has no public way to it)
    return is_loopback(greeting.get("host", "")) and not greeting.get("cluster")


async def confirm(client: Client) -> None:
    """Waits until NATS has taken in all that was sent, and raises if it did not permit some of it."""
    await client.flush(CONNECT_S)
    if "permissions violation" in str(client.last_error):
        raise TabwardenError(
            f"NATS does not let this user in ({client.last_error}). Give it the permissions in docs/fleet.md; "
            "a node's must be for the name in --name."
        )


async def close(client: Client) -> None:
    # The connection may be broken in any way by now. The client asserts when it never had one.
    with suppress(NatsError, OSError, RuntimeError, AssertionError):
        await asyncio.wait_for(client.close(), HEARTBEAT_S)


def _explain(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}). Check the host's name, and give --nats-ca."
    if isinstance(error, SecureConnWantedError):
        return "it offers no TLS. Give it a certificate, or on a network that you trust, add --nats-no-tls."
    if "authorization" in str(error).lower():
        return "it refused the credentials. Check the user and password in the URL, or --nats-creds."
    if isinstance(error, TimeoutError):
        return "no answer in time. If the server has `handshake_first` in its TLS settings, add --nats-tls-first."
    said = str(error).removeprefix("nats: ")
    return f"{said}. See that nats-server runs there, and whether it wants TLS or --nats-cert."


def _servers_of(options: NatsOptions) -> list[dict[str, Any]]:
    return [_parse_url(url.strip(), options.get("password")) for url in options["url"].split(",")]


def _parse_url(given: str, password: str | None) -> dict[str, Any]:
    try:
        url = urlsplit(given if "://" in given else f"nats://{given}")
        is_usable = url.scheme in SCHEMES and url.hostname and url.port != 0
        is_usable = is_usable and (url.path in {"", "/"} or url.scheme.startswith("ws"))
    except ValueError:
        is_usable = False
    if not is_usable or url.query or url.fragment:
        # The URL is left out of the message, since it may contain a password.
        raise TabwardenError(
            "--nats takes nats://HOST:PORT, or tls://, ws:// or wss://, or several with commas between. "
            "USER:PASSWORD@ may come before the host, with punctuation percent-encoded."
        )
    server = {"servers": f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"}
    if not url.username:
        return server
    if password := unquote(url.password) if url.password else password:
        return {**server, "user": unquote(url.username), "password": password}
    return {**server, "token": unquote(url.username)}


def _tls(options: NatsOptions) -> dict[str, Any]:
    authority, certificate, key = options.get("ca"), options.get("cert"), options.get("key")
    if key and not certificate:
        raise TabwardenError("--nats-key is the key of a certificate. Give --nats-cert too.")
    if not (authority or certificate):
        return {}
    flags = f"--nats-ca {authority}"
    try:
        context = ssl.create_default_context(cafile=authority)
        flags = f"--nats-cert {certificate} and its key"
        if certificate:
            context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise TabwardenError(f"Cannot use {flags}: {error.strerror}. Give PEM files, not encrypted.") from None
    return {"tls": context}


def _signing(path: str | None) -> dict[str, Any]:
    if not path:
        return {}
    try:
        with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(1 << 20)
    except OSError as error:
        raise TabwardenError(f"Cannot read --nats-creds {path}: {error.strerror}.") from None
    seed, jwt = re.search(r"\bSU[A-Z2-7]{56}\b", text), re.search(r"\beyJ[\w-]+\.[\w-]+\.[\w-]+", text)
    if not seed:
        raise TabwardenError(f"{path} holds no user's seed. Give --nats-creds a .creds or .nk file, as `nsc` writes.")
    if not jwt:
        return {"nkeys_seed_str": seed[0]}
    # The client reads this layout only, with line feeds.
    return {"user_credentials": RawCredentials(f"BEGIN NATS USER JWT\n{jwt[0]}\nBEGIN USER NKEY SEED\n{seed[0]}\n")}


class Tasks(set[asyncio.Task[Any]]):
    """Background tasks that are cancelled when their connection ends."""

    def start(self, work: Coroutine[Any, Any, Value]) -> asyncio.Task[Value]:
        task = asyncio.create_task(work)
        self.add(task)
        task.add_done_callback(self.discard)
        return task

    def cancel(self) -> None:
        for task in self:
            task.cancel()
