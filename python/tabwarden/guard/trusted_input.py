"""The actor that can send trusted input. Chromium's extension has the debugger for it; for any other, the extension
aims and the hub posts."""

import asyncio
import secrets
from functools import cache, partial

from tabwarden.contract.desktop import NEXT, Next, Post
from tabwarden.contract.inputs import PRESS, PressWithClipboard
from tabwarden.contract.trusted import INPUT, TrustedInput
from tabwarden.desktop.screen import NoInput
from tabwarden.desktop.turns import Desktop, Turn
from tabwarden.errors import TabwardenError
from tabwarden.guard.clipboard import Clipboard, is_paste
from tabwarden.guard.hub import COMMAND_S
from tabwarden.guard.pages import Actor

MAX_KEYS = 2000
KEY_S = 0.03
"""What each adds to the command's time limit."""

_desktop = cache(Desktop)


class TrustedActor(Actor):
    async def send_trusted(self, order: TrustedInput) -> object:
        if order.name == "press" and is_paste(order.args["key"], order.args["modifiers"]):
            own_text = await Clipboard(self._call).text_to_paste(self._document.grant)
            if own_text is not None:
                self.note("What your tab last copied was pasted with synthetic keys, and not the user's clipboard.")
                return await self.act(PRESS, PressWithClipboard(key="Control+V", copied=own_text))
        link = await self._call.hub.browsers.link(self._document.tab.browser)
        if (platform := link.introduction.platform) == "chromium":
            return await self._through_debugger(order)
        if (keys := len(order.args.get("value", ""))) > MAX_KEYS:
            raise TabwardenError(
                f"Typed 0 chars: this browser takes {MAX_KEYS} in one call. Use {order.instead} instead."
            )
        timeout = COMMAND_S + keys * KEY_S + (order.dwell_ms or 0) / 1000
        try:
            async with _desktop().turn(platform, link.ports, keep=bool(order.keep)) as turn:
                return await self._through_desktop(order, turn, timeout)
        except NoInput as error:
            raise TabwardenError(_refusal(error, order)) from error

    async def _through_debugger(self, order: TrustedInput) -> object:
        result = await self.act(INPUT, order)
        if order.name == "hover":
            await asyncio.sleep((order.dwell_ms or 0) / 1000)
        if order.name == "hover" and not order.keep:
            try:
                await self.act(INPUT, order.model_copy(update={"name": "leave"}))
            except TabwardenError as error:
                self.note(f"The pointer was not moved away again. {error}")
        return result

    async def _through_desktop(self, order: TrustedInput, turn: Turn, timeout: float) -> object:
        name = secrets.token_hex(8)

        async def post_all() -> None:
            outcome = Next(turn=name)
            while wanted := await self.act(NEXT, outcome, timeout=timeout):
                try:
                    was_sent = await _desktop().run(partial(turn.post, Post.model_validate(wanted)))
                    outcome = Next(turn=name, was_sent=was_sent)
                except NoInput as error:
                    outcome = Next(turn=name, was_sent=False, error=_refusal(error, order))

        running = asyncio.create_task(self.act(INPUT, order.model_copy(update={"turn": name}), timeout=timeout))
        posting = asyncio.create_task(post_all())
        try:
            await asyncio.wait([running, posting], return_when=asyncio.FIRST_COMPLETED)
            # If the extension could not be asked, the command's own end says why.
            if posting.done() and not isinstance(posting.exception(), TabwardenError):
                posting.result()
            return await running
        finally:
            running.cancel()
            posting.cancel()


def _refusal(error: NoInput, order: TrustedInput) -> str:
    return f"The input was not sent. {error}. Use {order.instead} instead, or try again when that has changed."
