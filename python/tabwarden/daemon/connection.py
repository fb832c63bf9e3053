"""The hub's end of a local client's connection, which carries JSON lines."""

import asyncio
from collections.abc import AsyncIterator

from pydantic_core import to_json

from tabwarden.core import __version__
from tabwarden.errors import Refusal

MAX_UNREAD_BYTES = 16 * 1024 * 1024
MAX_JOINED_BYTES = 65_536
CATCH_UP_S = 5


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.version = __version__
        self._reader = reader
        self._writer = writer
        self._behind_since: float | None = None
        self._unsent: list[bytes] = []
        writer.transport.set_write_buffer_limits(MAX_UNREAD_BYTES, MAX_UNREAD_BYTES // 2)

    async def require_reader(self) -> None:
        """Applies backpressure: refuses new work while the client leaves too many replies unread."""
        if self._writer.transport.get_write_buffer_size() <= MAX_UNREAD_BYTES:
            self._behind_since = None
            return
        self._behind_since = self._behind_since or asyncio.get_running_loop().time()
        try:
            async with asyncio.timeout_at(self._behind_since + CATCH_UP_S):
                await self._writer.drain()
        except (TimeoutError, ConnectionError):
            reason = f"the client has left {MAX_UNREAD_BYTES >> 20} MiB of replies unread, so nothing was done."
            raise Refusal("unread", reason, "Read them, and call again.") from None

    async def next_line(self) -> str | None:
        """None once the client has gone, or has sent a line over the limit, which a relay refuses itself."""
        try:
            if self._writer.transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
                await self._writer.drain()
            return (await self._reader.readuntil()).decode(errors="replace")
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError, ConnectionError):
            return None

    async def __aiter__(self) -> AsyncIterator[str]:
        while (line := await self.next_line()) is not None:
            yield line

    @property
    def notices(self) -> list[str]:
        """A one-time notice for the agents of a client process that is from another version."""
        if self.version == __version__:
            return []
        return [f"Tabwarden is now {__version__}, and this server is {self.version}. Restart it for any new tools."]

    def send_message(self, message: object) -> None:
        """Sends a message. Those of one event loop iteration share a write, since each write wakes the reader."""
        self._unsent.append(line := to_json(message) + b"\n")
        if len(line) > MAX_JOINED_BYTES:
            self._flush()
        elif len(self._unsent) == 1:
            asyncio.get_running_loop().call_soon(self._flush)

    def _flush(self) -> None:
        lines, self._unsent = self._unsent, []
        if lines and not self._writer.is_closing():
            self._writer.write(b"".join(lines))

    def accept(self, result: object = None) -> None:
        self.send_message({"result": result})

    def refuse(self, reason: str) -> None:
        self.send_message({"error": reason})

    def close(self) -> None:
        self._flush()
        self._writer.close()
