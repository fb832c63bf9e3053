"""The extension checks each command's right and origin again, in case the hub has a fault."""

import asyncio

import pytest

from harness.browser import Browser
from tabwarden.contract import hooks, inputs, opening, reading, tabs
from tabwarden.contract.arguments import Args, Target
from tabwarden.daemon.processes import PosixProcesses
from tabwarden.errors import BrowserError
from tabwarden.hub.hub import Hub
from tabwarden.state.ports import bridge_ports


def test_the_extension_refuses_what_the_hub_should_have(new_home, setup, a):
    home = new_home()
    url, browser = a.page("<button onclick=\"fetch('/pressed')\">Go</button>"), Browser(home, setup)

    async def act_as_a_faulty_hub():
        hub = Hub(home.path, PosixProcesses())
        await hub.listener.start(bridge_ports(home.path))
        await asyncio.to_thread(browser.start)
        link = await hub.browsers.link("default")
        await link.send(opening.OPEN, opening.Open(id="0" * 16, url=url), 30)
        target = {"tab": "0" * 16, "origin": a.origin, "sandboxed": False, "right": "read"}
        assert "Go" in await link.send(reading.SOURCE, Args(), 30, target=target)
        for command, args in [
            (inputs.CLICK, Target(text="Go")),
            (hooks.EVALUATE, hooks.Script(script="fetch('/pressed')")),
            (tabs.GO, tabs.Go(url=f"{a.origin}/pressed")),
        ]:
            with pytest.raises(BrowserError, match="needs the right to"):
                await link.send(command, args, 30, target=target)
        # A blank receipt's command goes through no page.
        with pytest.raises(BrowserError, match="needs the right to"):
            await link.send(tabs.GO, tabs.Go(url=f"{a.origin}/pressed"), 30, target={**target, "origin": None})
        # The hub's news of a tab can be old, and a blank page has no gate to ask.
        await asyncio.to_thread(lambda: browser.send(browser.tabs(url)[0]["id"], "about:blank"))
        with pytest.raises(BrowserError, match="has moved"):
            await link.send(tabs.GO, tabs.Go(url=f"{a.origin}/pressed"), 30, target={**target, "right": "navigate"})
        hub.listener.close()

    try:
        asyncio.run(act_as_a_faulty_hub())
    finally:
        browser.close()
    assert a.seen("/pressed") == []
