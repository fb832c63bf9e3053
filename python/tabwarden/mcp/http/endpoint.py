"""The MCP endpoint over HTTP, for every protocol revision.

The SDK's transport keeps tasks and streams for each session, which a hub restart would lose, and must choose between
plain JSON and progress streams for all calls. Here a reply is JSON unless there is progress to send.
"""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import cast

import anyio
from mcp.server.connection import Connection
from mcp.shared.exceptions import MCPError
from mcp.shared.inbound import ERROR_CODE_HTTP_STATUS
from mcp.shared.message import ServerMessageMetadata
from mcp.types import (
    DEFAULT_NEGOTIATED_VERSION,
    METHOD_NOT_FOUND,
    ClientCapabilities,
    JSONRPCError,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError
from pydantic_core import to_json
from starlette.types import Receive, Send

from tabwarden.mcp.elicitation import takes_forms
from tabwarden.mcp.exchange import Exchange, Message, error_answer, parse_message, stateless_connection
from tabwarden.mcp.http.replies import Headers, Rejection, reply, send_event, start_events
from tabwarden.mcp.http.sessions import HttpSession, HttpSessions, Presence, RunnerOf
from tabwarden.mcp.server import Context, ToolRunner, build_server
from tabwarden.options import ClientOptions

CANCELLED = MCPError(-32800, "Request cancelled")
KEEP_ALIVE_S = 15


@dataclass
class Request:
    """An HTTP request that has passed the checks of Host, Origin and token."""

    headers: dict[str, str]
    token: str | None
    receive: Receive
    send: Send
    is_streaming: bool = False
    is_finished: bool = False

    @property
    def version(self) -> str:
        return self.headers.get("mcp-protocol-version", DEFAULT_NEGOTIATED_VERSION)

    @property
    def is_stateless(self) -> bool:
        return self.version not in HANDSHAKE_PROTOCOL_VERSIONS

    async def wait_for_disconnect(self) -> None:
        while (await self.receive())["type"] != "http.disconnect":
            pass

    async def send_message(self, notification: Message) -> None:
        if self.is_finished or "text/event-stream" not in self.headers.get("accept", ""):
            return
        if not self.is_streaming:
            self.is_streaming = True
            await start_events(self.send)
        await send_event(self.send, notification)

    async def finish(self, answer: Message, headers: Headers) -> None:
        self.is_finished = True
        if self.is_streaming:
            return await send_event(self.send, answer, is_last=True)
        has_status = self.is_stateless and "error" in answer
        status = ERROR_CODE_HTTP_STATUS.get(answer["error"]["code"], 200) if has_status else 200
        return await reply(self.send, status, to_json(answer), headers=headers)


class Endpoint:
    def __init__(
        self, options: ClientOptions, runner_of: RunnerOf, sessions: HttpSessions, *, prefers_sessions: bool
    ) -> None:
        def runner_for(context: Context) -> ToolRunner:
            return runner_of(cast(HttpSession, context.request))

        self._server = build_server(options, runner_for)
        self._stateless_server = build_server(options, runner_for, has_current_tab=False)
        self._sessions = sessions
        self._prefers_sessions = prefers_sessions

    def _session_of(self, request: Request) -> HttpSession:
        if request.is_stateless:
            return self._sessions.stateless(request.token)
        if "mcp-session-id" not in request.headers:
            raise Rejection(400, "Missing Mcp-Session-Id. Send `initialize` first, and repeat the id that it returns.")
        return self._sessions.find(request.headers["mcp-session-id"], request.token)

    async def delete(self, request: Request) -> None:
        await self._sessions.delete(self._session_of(request).id)
        await reply(request.send, 200)

    async def get(self, request: Request) -> None:
        """Serves an event stream that carries only keep-alives. While it is open, the client counts as present."""
        with self._sessions.presence(self._session_of(request).id):
            await start_events(request.send)
            while True:
                await request.send({"type": "http.response.body", "body": b": alive\r\n\r\n", "more_body": True})
                with anyio.move_on_after(KEEP_ALIVE_S):
                    return await request.wait_for_disconnect()

    async def post(self, request: Request, body: bytes) -> None:
        try:
            message = parse_message(body)
        except MCPError as error:
            raise Rejection(400, error.message, error.code) from None
        own_headers = []
        if isinstance(message, JSONRPCRequest) and message.method == "initialize" and not request.is_stateless:
            request.headers["mcp-session-id"] = session_id = self._sessions.new_id(
                request.token, _declared_name(message), takes_forms=_declares_forms(message)
            )
            own_headers.append((b"mcp-session-id", session_id.encode()))
        session = self._session_of(request)
        with self._sessions.presence(session.id) as presence:
            match message:
                case JSONRPCRequest():
                    return await request.finish(await self._answer(request, session, presence, message), own_headers)
                # Stateless clients share their session, and so its request ids. They cancel by hanging up.
                case JSONRPCNotification(method="notifications/cancelled") if not session.stateless:
                    presence.cancel((message.params or {}).get("requestId"))
                case JSONRPCResponse() | JSONRPCError():
                    presence.back_channel.take(message)
        return await reply(request.send, 202)

    async def _answer(
        self, request: Request, session: HttpSession, presence: Presence, message: JSONRPCRequest
    ) -> Message:
        exchange = Exchange(
            message, request.send_message, ServerMessageMetadata(request_context=session), presence.back_channel
        )
        server = self._stateless_server if session.stateless else self._server
        call = asyncio.create_task(exchange.answer(server, partial(self._connection_for, request, session)))
        presence.calls[call] = message.id
        call.add_done_callback(presence.calls.pop)
        if session.stateless:
            # This task ends when the reply is sent, if not before.
            asyncio.create_task(request.wait_for_disconnect()).add_done_callback(lambda _task: call.cancel())
        await asyncio.wait([call])
        return error_answer(message.id, CANCELLED) if call.cancelled() else call.result()

    def _connection_for(self, request: Request, session: HttpSession, message: JSONRPCRequest) -> Connection:
        if not session.stateless:
            client = {"name": session.client_name, "version": ""}
            return Connection.from_envelope(request.version, client, {"elicitation": {}} if session.takes_forms else {})
        if self._prefers_sessions and message.method == "server/discover":
            # Acts as a server without the stateless revision, so that the client falls back to a session.
            raise MCPError(METHOD_NOT_FOUND, "Method not found. Send `initialize`, for a session with a current tab.")
        return stateless_connection(message, request.headers)


def _declares_forms(initialize: JSONRPCRequest) -> bool:
    try:
        return takes_forms(ClientCapabilities.model_validate((initialize.params or {}).get("capabilities")))
    except ValidationError:
        return False  # The server refuses the request.


def _declared_name(initialize: JSONRPCRequest) -> str:
    match initialize.params:
        case {"clientInfo": {"name": str(name)}}:
            return name
    return ""
