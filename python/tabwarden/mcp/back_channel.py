"""Server-to-client requests, for the MCP revisions that have a handshake."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from mcp.shared.exceptions import MCPError
from mcp.types import JSONRPCError, JSONRPCResponse


class BackChannel:
    """The pending requests to one client."""

    def __init__(self) -> None:
        self._awaited: dict[object, asyncio.Future[JSONRPCResponse | JSONRPCError]] = {}

    async def request(
        self,
        send_message: Callable[[dict[str, Any]], Awaitable[None]],
        method: str,
        params: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        replied = self._awaited[name := secrets.token_hex(8)] = asyncio.get_running_loop().create_future()
        try:
            await send_message(
                {"jsonrpc": "2.0", "id": name, "method": method, **({"params": params} if params else {})}
            )
            reply = await replied
        except asyncio.CancelledError:
            await send_message({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": name}})
            raise
        finally:
            del self._awaited[name]
        if isinstance(reply, JSONRPCError):
            raise MCPError.from_error_data(reply.error)
        return dict(reply.result)

    def take(self, reply: JSONRPCResponse | JSONRPCError) -> None:
        if (replied := self._awaited.get(reply.id)) and not replied.done():
            replied.set_result(reply)
