"""MCP over a relay's connection."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, Protocol

from mcp.server import Server
from mcp.server.connection import Connection
from mcp.shared.exceptions import MCPError
from mcp.types import (
    DEFAULT_NEGOTIATED_VERSION,
    PROTOCOL_VERSION_META_KEY,
    JSONRPCError,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from tabwarden.mcp.back_channel import BackChannel
from tabwarden.mcp.exchange import Exchange, Message, error_answer, parse_message, stateless_connection
from tabwarden.mcp.roots import Roots
from tabwarden.options import ClientOptions


class Lines(Protocol):
    def __aiter__(self) -> AsyncIterator[str]: ...

    def send_message(self, message: object) -> None: ...


async def serve_stdio(server: Server[Any], lines: Lines, options: ClientOptions) -> None:
    """Serves until the input ends, and then cancels the running calls."""
    handshaken = Connection.from_envelope(DEFAULT_NEGOTIATED_VERSION, None, None)  # `initialize` fills it in.
    calls: dict[asyncio.Task[None], str | int] = {}
    back_channel = BackChannel()

    def connection_for(request: JSONRPCRequest) -> Connection:
        meta = (request.params or {}).get("_meta")
        is_stateless = request.method != "initialize" and isinstance(meta, dict) and PROTOCOL_VERSION_META_KEY in meta
        return stateless_connection(request) if is_stateless else handshaken

    async def send_message(message: Message) -> None:
        lines.send_message(message)

    async def ask(method: str) -> object:
        """The client's result, or None for an error."""
        try:
            return await back_channel.request(send_message, method)
        except MCPError:
            return None

    async def answer(request: JSONRPCRequest) -> None:
        lines.send_message(
            await Exchange(request, send_message, back_channel=back_channel).answer(server, connection_for)
        )

    def take(line: str) -> None:
        match parse_message(line):
            case JSONRPCRequest() as request:
                calls[call := asyncio.create_task(answer(request))] = request.id
                call.add_done_callback(calls.pop)
            case JSONRPCNotification(method="notifications/cancelled", params={"requestId": cancelled}):
                for call, request_id in calls.items():
                    if str(request_id) == str(cancelled):
                        call.cancel()
            case JSONRPCResponse() | JSONRPCError() as reply:
                back_channel.take(reply)

    if options.get("takes_roots"):
        server.middleware.append(Roots(options, ask))
    try:
        async for line in lines:
            try:
                take(line)
            except MCPError as error:
                _refuse(line, error, lines)
    finally:
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)


def _refuse(line: str, error: MCPError, lines: Lines) -> None:
    """Sends an error if the line has a request id. `json` accepts more than the SDK, such as a lone surrogate."""
    with suppress(ValueError, RecursionError):
        match json.loads(line):
            case {"id": request_id, "method": _}:
                lines.send_message(error_answer(request_id if type(request_id) in (int, str) else None, error))
