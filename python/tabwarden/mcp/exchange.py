"""One request and its answer. Both transports give each request to the SDK's server here.

The SDK's own transports pass each message through several tasks, which adds a third to the time of a short call.
"""

import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner
from mcp.shared.exceptions import MCPError, NoBackChannelError
from mcp.shared.inbound import InboundLadderRejection, classify_inbound_request
from mcp.shared.jsonrpc_dispatcher import progress_token_from_params
from mcp.shared.message import MessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp.types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    PARSE_ERROR,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    jsonrpc_message_adapter,
)
from pydantic import ValidationError

from tabwarden.mcp.back_channel import BackChannel

log = logging.getLogger(__name__)

Message = dict[str, Any]

_TRANSPORT = TransportContext(kind="tabwarden", can_send_request=False)


@dataclass
class Exchange:
    """Implements the SDK's `DispatchContext` for one request."""

    request: JSONRPCRequest
    send_message: Callable[[Message], Awaitable[None]]
    """Sends a message that belongs to the request."""
    message_metadata: MessageMetadata = None
    back_channel: BackChannel | None = None
    transport: TransportContext = field(default_factory=lambda: _TRANSPORT)

    @cached_property
    def cancel_requested(self) -> anyio.Event:
        return anyio.Event()

    @property
    def request_id(self) -> str | int:
        return self.request.id

    @property
    def can_send_request(self) -> bool:
        return self.back_channel is not None

    async def send_raw_request(self, method: str, params: Mapping[str, Any] | None, opts: object = None) -> Message:
        if not self.back_channel:
            raise NoBackChannelError(method)
        return await self.back_channel.request(self.send_message, method, params)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: object = None) -> None:
        await self.send_message({"jsonrpc": "2.0", "method": method, "params": params or {}})

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        if (token := progress_token_from_params(self.request.params)) is not None:
            params = {"progressToken": token, "progress": progress, "total": total, "message": message}
            await self.notify("notifications/progress", {k: v for k, v in params.items() if v is not None})

    async def answer(self, server: Server[Any], connection_for: Callable[[JSONRPCRequest], Connection]) -> Message:
        request = self.request
        try:
            runner = ServerRunner(server, connection_for(request), {})
            result = await runner.on_request(self, request.method, request.params)
        except MCPError as error:
            return error_answer(request.id, error)
        except ValidationError:
            return error_answer(request.id, MCPError(INVALID_PARAMS, "Invalid request parameters"))
        except Exception:
            log.exception("Answering %s failed", request.method)
            return error_answer(request.id, MCPError(INTERNAL_ERROR, "Tabwarden failed: outcome unknown."))
        return {"jsonrpc": "2.0", "id": request.id, "result": result}


def error_answer(request_id: object, error: MCPError) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": error.error.model_dump(mode="json", exclude_none=True)}


def stateless_connection(request: JSONRPCRequest, headers: Mapping[str, str] | None = None) -> Connection:
    route = classify_inbound_request(dict(request), headers=headers)
    if isinstance(route, InboundLadderRejection):
        raise MCPError(route.code, route.message, route.data)
    return Connection.from_envelope(route.protocol_version, route.client_info, route.client_capabilities)


def parse_message(text: str | bytes) -> JSONRPCMessage:
    try:
        message = jsonrpc_message_adapter.validate_json(text)
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            raise MCPError(PARSE_ERROR, f"Parse error: {error.errors()[0]['msg']}") from None
        raise MCPError(INVALID_REQUEST, "Send one JSON-RPC message at a time. Batches are not taken.") from None
    if isinstance(message, JSONRPCNotification) and not message.method.startswith("notifications/"):
        raise MCPError(INVALID_REQUEST, "A request needs an id that is a string or a whole number.")
    return message
