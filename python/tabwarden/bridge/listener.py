"""Listens on loopback, and lets in only an extension that proves a pairing's secret."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from tabwarden.bridge import protocol
from tabwarden.bridge.link import Link
from tabwarden.browsers.install import can_reload, refresh_build, update_step
from tabwarden.contract.tabs import RELOAD_EXTENSION
from tabwarden.core import __version__, handshake_proof, handshake_verify
from tabwarden.errors import TabwardenError
from tabwarden.state.codes import Codes
from tabwarden.state.pairings import Pairing, Pairings

log = logging.getLogger(__name__)

HANDSHAKE_S = 5
EXTENSION_SCHEMES = ("chrome-extension://", "moz-extension://", "safari-web-extension://")

Expected = TypeVar("Expected")
Proving = TypeVar("Proving", protocol.Proof, protocol.Redeem)


class Listener:
    def __init__(
        self,
        home: Path,
        on_link: Callable[[Link], Awaitable[None]],
        on_wrong_version: Callable[[str, str], None],
    ) -> None:
        """`on_wrong_version` gets a browser's name, and the step by which the user updates its extension."""
        self._home = home
        self._pairings = Pairings(home)
        self._codes = Codes(home)
        self._on_link = on_link
        self._on_wrong_version = on_wrong_version
        self._reloaded: set[str] = set()
        self._links: set[Link] = set()
        self._ports: list[int] = []
        self.refusals: dict[str, str] = {}
        """Why the last handshake under each paired name failed, if it did."""
        self._server: Server | None = None
        self.port = 0
        self.ports_in_use: list[int] = []

    async def start(self, ports: list[int]) -> None:
        self._ports = ports
        for port in ports:
            try:
                self._server = await serve(
                    self._serve,
                    "127.0.0.1",
                    port,
                    process_request=self._check_request,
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

    def _check_request(self, socket: ServerConnection, request: Request) -> Response | None:
        if request.headers.get_all("Host") != [f"127.0.0.1:{self.port}"]:
            return socket.respond(HTTPStatus.MISDIRECTED_REQUEST, "Unexpected Host.\n")
        if request.path != "/bridge":
            return socket.respond(HTTPStatus.OK, "")  # The extension is probing for a hub.
        origins = request.headers.get_all("Origin")
        if len(origins) != 1 or not origins[0].startswith(EXTENSION_SCHEMES):
            return socket.respond(HTTPStatus.FORBIDDEN, "Only a browser extension may connect.\n")
        return None

    async def _serve(self, socket: ServerConnection) -> None:
        try:
            async with asyncio.timeout(HANDSHAKE_S):
                hello = await _expect(socket, protocol.Hello)
                if not hello.name:
                    return await self._redeem_code(socket, hello)
                link = await self._handshake(socket, hello)
            self._links.add(link)
            try:
                await self._on_link(link)
            finally:
                self._links.discard(link)
        except (protocol.ProtocolError, TimeoutError) as error:
            reason = str(error) or "the handshake took too long"
            log.warning("Closed a bridge connection: %s", reason)
            await socket.close(CloseCode.POLICY_VIOLATION, reason)
        except ConnectionClosed:
            log.info("A peer left during the handshake")

    async def _handshake(self, socket: ServerConnection, hello: protocol.Hello) -> Link:
        pairing = self._pairing_of(hello.name)
        # The extension disconnects if the hub's proof fails.
        self.refusals[pairing.name] = "its secret is not this pairing's"
        proof, _ = await self._challenge(socket, hello, pairing.secret, protocol.Proof)
        self.refusals.pop(pairing.name, None)
        try:
            # It may have been revoked, or claimed by another profile, during the challenge.
            name = self._pairings.name_for(
                self._pairing_of(hello.name), proof.profile, {link.name for link in self._links}
            )
        except TabwardenError as error:
            raise protocol.ProtocolError(str(error)[:100]) from error
        if proof.version != __version__:
            await self._update_extension(socket, pairing, name, proof.version)
            raise protocol.ProtocolError(f"this extension is version {proof.version}, and Tabwarden is {__version__}")
        theirs = protocol.parse_introduction(proof)
        if theirs.identity and pairing.launched:
            name = protocol.link_name(name, theirs.identity)
        link = Link(socket, name, theirs)
        await socket.send(json.dumps({"type": "welcome", "version": __version__, "name": name}))
        return link

    async def _update_extension(self, socket: ServerConnection, pairing: Pairing, name: str, version: str) -> None:
        """Rebuilds an extension of another version, and reloads it where that works. Otherwise the user must."""
        if name not in self._reloaded:  # A reload that did not help is not repeated.
            self._reloaded.add(name)
            if refresh_build(self._home, pairing) and can_reload(pairing):
                # Every version of the extension understands this command.
                deadline = round((time.time() + HANDSHAKE_S) * 1000)
                command = {"type": "command", "id": 1, "op": RELOAD_EXTENSION.name, "args": {}, "deadline": deadline}
                await socket.send(json.dumps(command))
                await socket.wait_closed()
                return
        self._on_wrong_version(name, update_step(pairing, name, version))

    async def _redeem_code(self, socket: ServerConnection, hello: protocol.Hello) -> None:
        spent = protocol.ProtocolError("it has been used, or has expired")
        if not (offer := self._codes.current()):
            raise spent
        theirs, nonce = await self._challenge(socket, hello, offer.secret, protocol.Redeem)
        if self._codes.current() != offer:
            raise spent
        self._codes.withdraw()
        secret = handshake_proof(bytes.fromhex(offer.secret), "pairing", self.port, hello.nonce, nonce)
        name = self._pairings.free_name(offer.name or theirs.platform.replace("chromium", "chrome"))
        self._pairings.save(Pairing(name, theirs.platform, secret=secret))
        await socket.send(json.dumps({"type": "paired", "name": name, "ports": self._ports}))

    async def _challenge(
        self, socket: ServerConnection, hello: protocol.Hello, secret: str, kind: type[Proving]
    ) -> tuple[Proving, str]:
        """Proves the secret, and has the peer prove it. Returns the peer's message, and our nonce."""
        key, nonce = bytes.fromhex(secret), secrets.token_hex(16)
        ours = handshake_proof(key, "hub", self.port, hello.nonce, nonce)
        await socket.send(json.dumps({"type": "challenge", "nonce": nonce, "proof": ours}))
        theirs = await _expect(socket, kind)
        if not handshake_verify(key, "extension", self.port, hello.nonce, nonce, theirs.proof):
            raise protocol.ProtocolError("wrong proof of the pairing secret")
        return theirs, nonce

    def _pairing_of(self, name: str) -> Pairing:
        try:
            pairing = self._pairings.get(name)
        except TabwardenError as error:
            log.warning("%s", error)
            pairing = None
        if not pairing:
            raise protocol.ProtocolError("this browser is not paired: run `tabwarden setup`")
        return pairing


async def _expect(socket: ServerConnection, kind: type[Expected]) -> Expected:
    message = protocol.parse(await socket.recv())
    if not isinstance(message, kind):
        raise protocol.ProtocolError(f"expected {kind.__name__.lower()}")
    return message
