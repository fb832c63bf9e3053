"""Reads a tab beside its agent: through the same checks as any reading, and leaving its next reply as it would be."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from tabwarden.contract.arguments import Args
from tabwarden.guard.admission import Guarded
from tabwarden.guard.call import Call
from tabwarden.guard.document import Document
from tabwarden.guard.pages import Reader, TabService


class _Onlooker(Guarded):
    takes_news: ClassVar[bool] = False

    async def _run_in_turn(self, service: type[TabService], document: Document, args: Args) -> object:
        document.grant.require_access(document.origin, service.access)  # So that the person is not asked for it.
        return await super()._run_in_turn(service, document, args)


async def look_on(call: Call, read: Callable[[Reader], Awaitable[None]], *, spans_frames: bool = False) -> None:
    onlooker = _Onlooker(lambda page, _args: read(page), Reader, opens_tab=False, spans_frames=spans_frames)
    await onlooker.run(call, Args())
