"""MCP over a relay's connection."""

import asyncio
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, cast

from mcp.server.stdio import stdio_server
from pydantic_core import from_json

from tabwarden.options import ClientOptions
from tabwarden.server.mcp import ToolRunner, build_server
from tabwarden.server.plain import PlainCall, has_envelope
from tabwarden.tools.catalog import select_tools

if TYPE_CHECKING:
    from tabwarden.server.services import Client

RequestId = str | int


class StdioServer:
    def __init__(self, client: "Client", options: ClientOptions, run_tool: ToolRunner) -> None:
        self._client = client
        self._run_tool = run_tool
        self._server = build_server(options, lambda _context: run_tool)
        self._tools = select_tools(options.get("tools", "all"))
        self._calls: dict[asyncio.Task[None], RequestId] = {}
        self._is_stateless: bool | None = None
        """As for the SDK, the first request decides."""
        self._is_ready = False

    async def run(self) -> None:
        try:
            async with stdio_server(cast(Any, self._lines_for_sdk()), cast(Any, self._client)) as (read, write):
                await self._server.run(read, write, self._server.create_initialization_options())
        finally:
            for call in self._calls:
                call.cancel()
            await asyncio.gather(*self._calls, return_exceptions=True)

    async def _lines_for_sdk(self) -> AsyncIterator[str]:
        async for line in self._client:
            if not self._take(line):
                yield line

    def _take(self, line: str) -> bool:
        try:
            message = from_json(line, allow_inf_nan=False)
        except ValueError:
            return False
        match message:
            case {"method": method, "id": _} if self._is_stateless is None:
                self._is_ready = self._is_stateless = method != "initialize" and has_envelope(message.get("params"))
            case {"jsonrpc": "2.0", "method": "tools/call", "id": str() | int() as request, "params": dict(params)}:
                return self._is_ready and not isinstance(request, bool) and self._start(request, params)
            case {"method": "notifications/initialized"}:
                self._is_ready = self._is_stateless is not None
            case {"method": "notifications/cancelled", "params": {"requestId": cancelled}}:
                for task, request in self._calls.items():
                    if str(request) == str(cancelled):
                        task.cancel()
        return False

    def _start(self, request: RequestId, params: dict[str, Any]) -> bool:
        if call := PlainCall.of(params, self._tools, is_stateless=bool(self._is_stateless)):
            task = asyncio.create_task(self._answer(request, call))
            self._calls[task] = request
            task.add_done_callback(self._calls.pop)
        return call is not None

    async def _answer(self, request: RequestId, call: PlainCall) -> None:
        async def report(progress: float, _total: float | None, message: str | None) -> None:
            if call.progress_token is not None:
                params = {"progressToken": call.progress_token, "progress": progress, "message": message or ""}
                self._client.tell({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})

        self._client.tell({"jsonrpc": "2.0", "id": request, "result": await call.run(self._run_tool, report)})
        await self._client.flush()
