"""Chromium's DevTools protocol, over the pair of pipes that it was started with."""

import asyncio
import itertools
import json
import os
import secrets
from collections.abc import Callable
from typing import Any, Self

from tabwarden.errors import BrowserError

ANSWER_S = 20


class DevTools(asyncio.Protocol):
    """A DevTools client. The pipes outlive a hub, so they may hold a partial message or replies for an earlier hub."""

    def __init__(self, answer_s: float | None) -> None:
        self._answer_s = answer_s
        self._ids = itertools.count(secrets.randbelow(2**30))
        self._pending: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._received = bytearray()
        self._commands: asyncio.WriteTransport
        self._answers: asyncio.BaseTransport
        self.is_open = True
        self.listeners: dict[str, Callable[[str, dict[str, Any]], None]] = {}
        """Event listeners by DevTools session id. Each gets an event's name and parameters."""

    @classmethod
    async def over(cls, commands: int, answers: int, answer_s: float | None = ANSWER_S) -> Self:
        """Connects over the two descriptors, and takes ownership of them."""
        loop, self = asyncio.get_running_loop(), cls(answer_s)
        self._commands, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(commands, "wb", buffering=0))
        await loop.connect_read_pipe(lambda: self, os.fdopen(answers, "rb", buffering=0))
        self._write("")  # Terminates any partial message from an earlier hub.
        return self

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._answers = transport

    def _write(self, text: str) -> None:
        """Writes a message. If the browser has quit, the reading pipe reports that."""
        if not self._commands.is_closing():
            self._commands.write(text.encode() + b"\0")

    def post(self, method: str, session: str | None = None, /, **params: object) -> int:
        """Sends a command, and waits for no answer."""
        message = {"id": (number := next(self._ids)), "method": method, "params": params}
        self._write(json.dumps({**message, "sessionId": session} if session else message))
        return number

    async def send(self, method: str, session: str | None = None, /, **params: object) -> dict[str, Any]:
        if not self.is_open:
            raise BrowserError("closed", "The browser has quit.")
        number = self.post(method, session, **params)
        answer = self._pending[number] = asyncio.Future()
        try:
            return await asyncio.wait_for(answer, self._answer_s)
        except TimeoutError:
            raise BrowserError("timeout", f"The browser did not answer {method} in {self._answer_s} s.") from None
        finally:
            del self._pending[number]

    def data_received(self, data: bytes) -> None:
        self._received += data
        if b"\0" in data:
            *whole, self._received = self._received.split(b"\0")
            for text in whole:
                self._deliver(text)

    def _deliver(self, text: bytearray) -> None:
        try:
            message = dict(json.loads(text))
        except (ValueError, TypeError):
            return  # The end of a message whose start an earlier hub has read.
        if "method" in message and (listener := self.listeners.get(message.get("sessionId", ""))):
            listener(message["method"], message.get("params", {}))
        elif (answer := self._pending.get(message.get("id", -1))) and not answer.done():
            if error := message.get("error"):
                answer.set_exception(BrowserError("failed", f"{error['message']}."))
            else:
                answer.set_result(message["result"])

    def connection_lost(self, exc: Exception | None) -> None:
        self.close()

    def close(self) -> None:
        self.is_open = False
        self._commands.close()
        self._answers.close()
        for answer in self._pending.values():
            if not answer.done():
                answer.set_exception(BrowserError("closed", "The browser has quit."))
