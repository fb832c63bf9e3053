"""MCP over a relay's connection.

The SDK's server has the handshake, the stateless revision, and whatever is malformed. A plain tool call of a
handshake revision goes past it, since its streams and task groups would double the hub's work for that call.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, cast

from mcp.server.stdio import stdio_server
from mcp_types import PROTOCOL_VERSION_META_KEY
from pydantic_core import from_json

from tabwarden.options import ClientOptions
from tabwarden.server.mcp import ToolRunner, build_server, to_block
from tabwarden.tools.catalog import select_tools
from tabwarden.tools.results import failure

if TYPE_CHECKING:
    from tabwarden.server.services import Client

log = logging.getLogger(__name__)

RequestId = str | int


class StdioServer:
    def __init__(self, client: "Client", options: ClientOptions, run_tool: ToolRunner) -> None:
        self._client = client
        self._run_tool = run_tool
        self._server = build_server(options, lambda _context: run_tool)
        self._tools = select_tools(options.get("tools", "all"))
        self._calls: dict[asyncio.Task[None], RequestId] = {}
        self._has_shaken_hands = False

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
            case {"jsonrpc": "2.0", "method": "tools/call", "id": str() | int() as request, "params": dict(params)}:
                return self._has_shaken_hands and self._start(request, params)
            case {"method": "notifications/initialized"}:
                self._has_shaken_hands = True
            case {"method": "notifications/cancelled", "params": {"requestId": cancelled}}:
                for call, request in self._calls.items():
                    if str(request) == str(cancelled):
                        call.cancel()
        return False

    def _start(self, request: RequestId, params: dict[str, Any]) -> bool:
        name, arguments, meta = params.get("name"), params.get("arguments") or {}, params.get("_meta") or {}
        is_plain = isinstance(name, str) and isinstance(arguments, dict) and isinstance(meta, dict)
        if not is_plain or name not in self._tools or PROTOCOL_VERSION_META_KEY in meta:
            return False
        call = asyncio.create_task(self._answer(request, name, arguments, meta.get("progressToken")))
        self._calls[call] = request
        call.add_done_callback(self._calls.pop)
        return True

    async def _answer(self, request: RequestId, name: str, arguments: dict[str, Any], token: object) -> None:
        async def report(progress: float, _total: float | None, message: str | None) -> None:
            if token is not None:
                params = {"progressToken": token, "progress": progress, "message": message or ""}
                self._client.tell({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})

        try:
            result = await self._run_tool(name, arguments, report)
        except Exception as error:
            log.exception("%s failed", name)
            result = failure(f"Tabwarden failed ({type(error).__name__}): outcome unknown.")
        answer = {"content": [to_block(item) for item in result.content], "isError": result.is_error}
        self._client.tell({"jsonrpc": "2.0", "id": request, "result": answer})
        await self._client.flush()
