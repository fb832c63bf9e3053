"""Listens on loopback, and lets in only an extension that proves a pairing's secret."""

import asyncio
import json
import logging
import secrets
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import TypeVar

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from tabwarden.bridge import protocol
from tabwarden.bridge.link import Link
from tabwarden.core import __version__, handshake_proof, handshake_verify
from tabwarden.errors import TabwardenError
from tabwarden.state.pairings import Pairings

log = logging.getLogger(__name__)

HANDSHAKE_S = 5
EXTENSION_SCHEMES = ("chrome-extension://", "moz-extension://", "safari-web-extension://")

Expected = TypeVar("Expected")


class Listener:
    def __init__(self, pairings: Pairings, on_link: Callable[[Link], Awaitable[None]]) -> None:
        self._pairings = pairings
        self._on_link = on_link
        self._server: Server | None = None
        self.port = 0
        self.ports_in_use: list[int] = []

    async def start(self, ports: list[int]) -> None:
        for port in ports:
            try:
                self._server = await serve(
                    self._serve,
                    "127.0.0.1",
                    port,
                    process_request=self._screen,
                    compression=None,
                    max_size=protocol.MAX_MESSAGE_BYTES,
                    close_timeout=1,
                )
            except OSError as error:
                log.warning("Another program has the bridge's port %d: %s", port, error.strerror)
                self.ports_in_use.append(port)
            else:
                self.port = port
                return
        raise TabwardenError(f"Other programs listen on all of the bridge's ports, {ports}. Stop one of them.")

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _screen(self, socket: ServerConnection, request: Request) -> Response | None:
        if request.headers.get_all("Host") != [f"127.0.0.1:{self.port}"]:
            return socket.respond(HTTPStatus.MISDIRECTED_REQUEST, "Unexpected Host.\n")
        if request.path != "/bridge":
            return socket.respond(HTTPStatus.OK, "")  # The extension looks whether anyone listens.
        origins = request.headers.get_all("Origin")
        if len(origins) != 1 or not origins[0].startswith(EXTENSION_SCHEMES):
            return socket.respond(HTTPStatus.FORBIDDEN, "Only a browser extension may connect.\n")
        return None

    async def _serve(self, socket: ServerConnection) -> None:
        try:
            async with asyncio.timeout(HANDSHAKE_S):
                link = await self._handshake(socket)
            await self._on_link(link)
        except (protocol.ProtocolError, TimeoutError) as error:
            reason = str(error) or "the handshake took too long"
            log.warning("Closed a bridge connection: %s", reason)
            await socket.close(CloseCode.POLICY_VIOLATION, reason)
        except ConnectionClosed:
            log.info("A peer left during the handshake")

    async def _handshake(self, socket: ServerConnection) -> Link:
        hello = await _expect(socket, protocol.Hello)
        secret = self._secret_of(hello.name)
        nonce = secrets.token_hex(16)
        ours = handshake_proof(secret, "hub", self.port, hello.nonce, nonce)
        await socket.send(json.dumps({"type": "challenge", "nonce": nonce, "proof": ours}))
        theirs = await _expect(socket, protocol.Proof)
        if not handshake_verify(secret, "extension", self.port, hello.nonce, nonce, theirs.proof):
            raise protocol.ProtocolError("wrong proof of the pairing secret")
        agreed = protocol.agree_protocol(theirs.protocols)
        await socket.send(json.dumps({"type": "welcome", "protocol": agreed, "version": __version__}))
        return Link(socket, hello.name, theirs)

    def _secret_of(self, name: str) -> bytes:
        try:
            pairing = self._pairings.get(name)
        except TabwardenError as error:
            log.warning("%s", error)
            pairing = None
        if not pairing:
            raise protocol.ProtocolError("this browser is not paired: run `tabwarden setup`")
        return bytes.fromhex(pairing.secret)


async def _expect(socket: ServerConnection, kind: type[Expected]) -> Expected:
    message = protocol.parse(await socket.recv())
    if not isinstance(message, kind):
        raise protocol.ProtocolError(f"expected {kind.__name__.lower()}")
    return message
