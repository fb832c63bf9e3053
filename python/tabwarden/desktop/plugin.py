"""The desktop plug-in for the guard. The extension locates the target, and this module posts the OS events."""

import asyncio
import secrets
from collections.abc import Mapping
from functools import cached_property, partial

from tabwarden.bridge.link import Link
from tabwarden.contract.desktop import NEXT, Next, Post
from tabwarden.contract.trusted import INPUT, TrustedInput
from tabwarden.desktop import processes
from tabwarden.desktop.clipboard import SystemClipboard
from tabwarden.desktop.leases import Desktop, Lease
from tabwarden.desktop.screen import NoInput
from tabwarden.errors import TabwardenError
from tabwarden.guard.plugins import SendCommand


class SystemDesktop:
    @cached_property
    def _desktop(self) -> Desktop:
        return Desktop()

    def clipboard(self, env: Mapping[str, str]) -> SystemClipboard:
        return SystemClipboard(env)

    def is_headless(self, link: Link) -> bool:
        return processes.is_headless(link.introduction.platform, link.ports)

    async def send_input(self, link: Link, request: TrustedInput, send: SendCommand) -> object:
        try:
            async with self._desktop.lease(link.introduction.platform, link.ports, keep=bool(request.keep)) as lease:
                return await self._post(request, lease, send)
        except NoInput as error:
            raise TabwardenError(_refusal(error, request)) from error

    async def _post(self, request: TrustedInput, lease: Lease, send: SendCommand) -> object:
        name = secrets.token_hex(8)

        async def post_all() -> None:
            outcome = Next(turn=name)
            while wanted := await send(NEXT, outcome):
                try:
                    was_sent = await self._desktop.run(partial(lease.post, Post.model_validate(wanted)))
                    outcome = Next(turn=name, was_sent=was_sent)
                except NoInput as error:
                    outcome = Next(turn=name, was_sent=False, error=_refusal(error, request))

        running = asyncio.ensure_future(send(INPUT, request.model_copy(update={"turn": name})))
        posting = asyncio.create_task(post_all())
        try:
            await asyncio.wait([running, posting], return_when=asyncio.FIRST_COMPLETED)
            # If asking the extension failed, the input command's own error gives the reason.
            if posting.done() and not isinstance(posting.exception(), TabwardenError):
                posting.result()
            return await running
        finally:
            running.cancel()
            posting.cancel()


def _refusal(error: NoInput, request: TrustedInput) -> str:
    return f"The input was not sent. {error}. Use {request.instead} instead, or try again when that has changed."
