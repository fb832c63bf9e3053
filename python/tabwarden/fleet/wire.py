"""Carries messages of any size between gateways and nodes, over one connection to NATS.

    tabwarden.to.NODE.GATEWAY.CALL      a gateway writes, a node reads
    tabwarden.from.NODE.GATEWAY.CALL    a node writes, a gateway reads

Each NATS message has the opposite subject as its reply subject, where NATS reports at once if nobody is subscribed.
"""

import asyncio
import enum
import itertools
import logging
import struct
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, Protocol

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from pydantic import ValidationError

from tabwarden.errors import TabwardenError
from tabwarden.fleet.connection import confirm, silence_limit
from tabwarden.fleet.messages import TO_GATEWAY, TO_NODE, Message

log = logging.getLogger(__name__)

VERSION = 2
EVERYONE = "_"
NO_CALL = 0
NO_RESPONDERS = "503"
MAX_MESSAGE_BYTES = 64 * 1024 * 1024
MAX_ARRIVING_BYTES = 4 * MAX_MESSAGE_BYTES
# Small enough that other calls get through between two parts, even on a slow link.
PART_BYTES = 256 * 1024

HEADER = struct.Struct("!BBdI")
"""The version, the `PartKind`, a time on the node's clock, and the number of a multipart message."""


class PartKind(enum.IntEnum):
    WHOLE = 0
    FIRST = 1
    MIDDLE = 2
    LAST = 3
    MORE = 4
    """Requests the next part. NATS disconnects a slow consumer, so the receiver sets the pace."""


class Unsent(TabwardenError):
    """The message did not reach the other side whole."""


class Handler(Protocol):
    def stamp(self, peer: str) -> float:
        """The header's time: a node's current time, or for a gateway the end of the lease on the node's clock."""

    async def on_message(self, peer: str, call: int, stamp: float, message: Message | None) -> None:
        """Called for every part. `message` is None until a message is complete."""

    async def on_version_mismatch(self, peer: str, version: int) -> None: ...

    def on_undelivered(self, peer: str, call: int) -> None:
        """Called when NATS reports that a part had no subscriber."""


@dataclass
class _PartialMessage:
    body: bytearray = field(default_factory=bytearray)
    heard: float = 0


class Wire:
    def __init__(self, client: Client, side: Literal["node", "gateway"], name: str, handler: Handler) -> None:
        self.client = client
        self._is_node = side == "node"
        self._name = name
        self._handler = handler
        self._parser = TO_NODE if self._is_node else TO_GATEWAY
        self._timeout_s = silence_limit()
        self._numbers = itertools.count(1)
        self._outgoing: dict[tuple[str, int, int], asyncio.Future[None]] = {}
        self._incoming: dict[tuple[str, int], _PartialMessage] = {}

    def _subjects(self, name: str, peer: str, call: int | str) -> tuple[str, str]:
        """The subjects to publish on and to subscribe to."""
        if self._is_node:
            return f"tabwarden.from.{name}.{peer}.{call}", f"tabwarden.to.{name}.{peer}.{call}"
        return f"tabwarden.to.{peer}.{name}.{call}", f"tabwarden.from.{peer}.{name}.{call}"

    async def listen(self) -> None:
        for name in self._name, EVERYONE:
            await self.client.subscribe(self._subjects(name, "*", "*")[1], cb=self._receive)
        await confirm(self.client)

    async def send(self, peer: str, call: int, message: Message) -> None:
        """Sends a message. It waits for acknowledgements only if the message needs several parts."""
        body = message.__pydantic_serializer__.to_json(message)
        size = min(PART_BYTES, self.client.max_payload - HEADER.size)
        if len(body) <= size:
            return await self._publish(peer, call, PartKind.WHOLE, body=body)
        if len(body) > MAX_MESSAGE_BYTES:
            raise Unsent(f"the message is over the fleet's limit of {MAX_MESSAGE_BYTES >> 20} MiB")
        number = next(self._numbers) % 2**32
        *starts, last = range(0, len(body), size)
        try:
            for start in starts:
                more = self._outgoing[peer, call, number] = asyncio.get_running_loop().create_future()
                kind = PartKind.MIDDLE if start else PartKind.FIRST
                await self._publish(peer, call, kind, number, body[start : start + size])
                async with asyncio.timeout(self._timeout_s):
                    await more
        except TimeoutError:
            raise Unsent("the other side stopped taking in a large message") from None
        finally:
            del self._outgoing[peer, call, number]
        return await self._publish(peer, call, PartKind.LAST, number, body[last:])

    async def try_send(self, peer: str, call: int, message: Message) -> None:
        """Sends without reporting failure. It is for messages whose loss a timeout or the next heartbeat makes up
        for.
        """
        with suppress(Unsent):
            await self.send(peer, call, message)

    async def _publish(self, peer: str, call: int, kind: PartKind, number: int = 0, body: bytes = b"") -> None:
        subject, reply = self._subjects(self._name, peer, call)
        try:
            await self.client.publish(
                subject, HEADER.pack(VERSION, kind, self._handler.stamp(peer), number) + body, reply
            )
        except NatsError:
            raise Unsent("the connection to NATS is down") from None

    async def _receive(self, msg: Msg) -> None:
        _, _, node, gateway, call_text = msg.subject.split(".")
        peer, data = gateway if self._is_node else node, msg.data
        if msg.headers and msg.headers.get("Status") == NO_RESPONDERS:
            return self._on_undelivered(peer, int(call_text))
        if data and data[0] != VERSION:
            return await self._handler.on_version_mismatch(peer, data[0])
        try:
            call, (_, kind, stamp, number) = int(call_text), HEADER.unpack_from(data)
            body: bytes | bytearray | None = data[HEADER.size :]
            if kind != PartKind.WHOLE:
                body = await self._take_part(peer, call, PartKind(kind), number, data[HEADER.size :])
            message = None if body is None else self._parser.validate_json(body)
        except (ValidationError, ValueError, struct.error, Unsent) as error:
            # The error's text is left out, since it may contain a receipt.
            return log.warning("Skipped a message from %r (%s)", peer[:80], type(error).__name__)
        return await self._handler.on_message(peer, call, stamp, message)

    def _on_undelivered(self, peer: str, call: int) -> None:
        for key, more in self._outgoing.items():
            if key[:2] == (peer, call) and not more.done():
                more.set_exception(Unsent("it is not connected to NATS"))
        self._handler.on_undelivered(peer, call)

    async def _take_part(self, peer: str, call: int, kind: PartKind, number: int, part: bytes) -> bytearray | None:
        if kind is PartKind.MORE:
            if (more := self._outgoing.get((peer, call, number))) and not more.done():
                more.set_result(None)
            return None
        partial = _PartialMessage() if kind is PartKind.FIRST else self._incoming.pop((peer, number), None)
        others = sum(len(other.body) for other in self._incoming.values())
        if not partial or len(partial.body) + len(part) > min(MAX_MESSAGE_BYTES, MAX_ARRIVING_BYTES - others):
            raise ValueError("a part out of order, or over a limit")
        partial.body += part
        if kind is PartKind.LAST:
            return partial.body
        partial.heard = time.monotonic()
        self._incoming[peer, number] = partial
        await self._publish(peer, call, PartKind.MORE, number)
        return None

    def sweep(self) -> None:
        """Drops the parts of messages whose senders gave up."""
        oldest = time.monotonic() - self._timeout_s
        self._incoming = {key: partial for key, partial in self._incoming.items() if partial.heard > oldest}

    def end(self) -> None:
        for more in self._outgoing.values():
            if not more.done():
                more.set_exception(Unsent("the connection to NATS is down"))
