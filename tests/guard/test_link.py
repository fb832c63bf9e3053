"""A link to an extension, over a real websocket and without a browser."""

import asyncio

import pytest
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

from tabwarden.bridge.link import Link
from tabwarden.bridge.protocol import Introduction
from tabwarden.contract.tabs import LOCATE, OnTab
from tabwarden.errors import BrowserError


async def send_after_close():
    links = asyncio.Queue()

    async def accept(socket):
        link = Link(socket, "default", Introduction.model_construct())
        await link.serve(print)
        links.put_nowait(link)

    async with serve(accept, "127.0.0.1", 0) as server:
        await (await connect(f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}", proxy=None)).close()
        await (await links.get()).send(LOCATE, OnTab(tab="0" * 16), 0)


def test_a_command_on_a_closed_link_fails_at_once_and_is_known_not_to_have_run():
    with pytest.raises(BrowserError, match="nothing was done") as failure:
        asyncio.run(send_after_close())
    assert failure.value.code == "unreachable"
