"""A client's MCP roots count as allowed folders.

Only on stdio, where the client is the user's own process. Over HTTP they may be another machine's or another user's.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

from mcp.server.context import CallNext, HandlerResult
from mcp.types import InputRequiredResult, ListRootsRequest, ListRootsResult
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from tabwarden.contract.arguments import Mark
from tabwarden.errors import TabwardenError
from tabwarden.mcp.server import Context
from tabwarden.options import ClientOptions
from tabwarden.tools.catalog import find_tool
from tabwarden.tools.families.batch import RunScript, tool_for
from tabwarden.tools.table import Tool

log = logging.getLogger(__name__)

ANSWER_S = 5


class Roots:
    """Middleware that requests the roots before each call that names a file, so that they are never stale."""

    def __init__(self, options: ClientOptions, ask: Callable[[str], Awaitable[object]]) -> None:
        self._options = options
        self._own_folders = options["allowed_folders"]
        self._ask = ask

    async def __call__(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        params, capabilities = ctx.params or {}, ctx.session.client_capabilities
        has_roots = ctx.method == "tools/call" and capabilities and capabilities.roots
        if params.get("requestState") is not None:  # The call is under way, and has had its roots.
            return await call_next(ctx)
        if has_roots and _names_a_file(find_tool, params.get("name"), params.get("arguments")):
            match params:
                case _ if ctx.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
                    answer = await self._ask_in_time()
                case {"inputResponses": {"roots": answer}}:
                    pass
                case _:
                    # A stateless client is asked in the result, and then makes its call again.
                    return InputRequiredResult(input_requests={"roots": ListRootsRequest()})
            self._options["allowed_folders"] = list(dict.fromkeys([*self._own_folders, *_folders_in(answer)]))
        return await call_next(ctx)

    async def _ask_in_time(self) -> object:
        try:
            return await asyncio.wait_for(self._ask("roots/list"), ANSWER_S)
        except TimeoutError:
            return None


def _names_a_file(find: Callable[[str], Tool], name: object, arguments: Any) -> bool:
    try:
        _, args = find(str(name)).parse(arguments or {})
    except TabwardenError:
        return False  # The dispatcher says what is wrong.
    if isinstance(args, RunScript):
        return any(_names_a_file(tool_for, step.action, step.args) for step in args.steps)
    return any(getattr(*field) for mark in (Mark.FILE_TO_READ, Mark.FILE_TO_WRITE) for field in args.marked(mark))


def _folders_in(answer: object) -> list[str]:
    try:
        urls = [root.uri for root in ListRootsResult.model_validate(answer).roots]
        paths = [Path(url2pathname(url.path or "/")).resolve() for url in urls if not url.host]
    except (ValueError, RuntimeError) as error:
        log.warning("A client gave no usable roots (%s)", type(error).__name__)
        return []
    # The root folder would allow every file.
    return [str(path) for path in paths if path != path.parent]
