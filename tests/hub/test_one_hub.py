"""One hub for a home: its start, its death and its replacement."""

import asyncio
import json
import shutil
import signal
import threading
from pathlib import Path

import psutil
import pytest

import tabwarden
from harness import eventually
from harness.home import is_running
from harness.http import request
from harness.pipe import PipeClient
from tabwarden.core import __version__
from tabwarden.daemon.upgrades import is_newer
from tabwarden.options import MAX_REQUEST_BYTES


def status(home):
    return json.loads(home.run("status", "--json").stdout)


def test_twenty_clients_that_start_at_once_share_one_hub(new_home):
    home = new_home()

    async def start_all():
        clients = await asyncio.gather(*(PipeClient.start(home) for _ in range(20)))
        answers = await asyncio.gather(*(client.call("wait", ms=1) for client in clients))
        sessions = status(home)["sessions"]
        await asyncio.gather(*(client.close() for client in clients))
        return answers, sessions

    answers, sessions = asyncio.run(start_all())
    assert answers == [(True, "Waited 1ms")] * 20
    assert len({session["id"] for session in sessions}) == 20
    hubs = [
        process.pid for process in psutil.process_iter(["cmdline"]) if str(home.path) in (process.info["cmdline"] or [])
    ]
    assert hubs == [home.hub_pid]


def test_a_call_under_a_dying_hub_has_an_unknown_outcome_and_the_next_brings_it_back(new_home):
    home, running = new_home(), threading.Semaphore(0)
    agents = [home.agent(mode=mode) for mode in ("legacy", "auto")]

    async def hear(done, *_):
        if done == 1:
            running.release()

    calls = [agent.start("wait", ms=60_000, progress=hear) for agent in agents]
    assert all(running.acquire(timeout=30) for _ in calls)
    home.stop_hub(signal.SIGKILL)
    for call in calls:
        assert (call.result().is_error, "outcome unknown" in call.result().text) == (True, True)
    assert status(home) == {"home": str(home.path), "running": False, "sessions": [], "agents": [], "tabs": []}
    assert [agent.call("wait", ms=1).text for agent in agents] == ["Waited 1ms"] * 2
    assert len(status(home)["sessions"]) == 2


def test_a_hub_removes_the_socket_that_a_killed_one_has_left(new_home):
    home = new_home()
    home.agent()
    folder = home.hub_socket.parent
    home.stop_hub(signal.SIGKILL)
    assert folder.exists()
    home.agent()
    assert not folder.exists()


def test_an_oversized_message_is_refused_and_the_next_is_served(home):
    async def talk():
        client = await PipeClient.start(home)
        refused = await client.ask("tools/call", {"name": "safari_wait", "arguments": {"x": "x" * MAX_REQUEST_BYTES}})
        assert "over the limit of 16 MiB" in refused["error"]["message"]
        succeeded, text = await client.call("run_script", steps=[{"action": "wait", "args": {"ms": 0}}] * 201)
        assert (succeeded, "at most 200" in text) == (False, True)
        assert await client.call("wait", ms=1) == (True, "Waited 1ms")
        await client.close()

    asyncio.run(talk())


def test_a_malformed_request_is_answered_and_a_cancelled_one_is_not(home):
    async def talk():
        client = await PipeClient.start(home)
        client.process.stdin.write(b"\nnot JSON\n[]\n")
        for params, code in [([1], -32600), ({"name": "\ud83d"}, -32700), ({"name": 1}, -32602)]:
            assert (await client.ask("tools/call", params))["error"]["code"] == code
        client.send(request("tools/call", {"name": "safari_wait", "arguments": {"ms": 200}}, "dropped"))
        client.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "dropped"}})
        assert await client.call("wait", ms=400) == (True, "Waited 400ms")
        await client.close()

    asyncio.run(talk())


def test_each_client_keeps_its_own_folders_and_tools(visit, agent, new_agent, home, tmp_path):
    (home.cwd / "mine.js").write_text("'first'")
    (tmp_path / "theirs.js").write_text("'second'")
    tab, other = visit(""), new_agent("--allow-folder", str(tmp_path), "--tools", "eval_file")
    assert (len(other.tools()), len(agent.tools()) > 3) == (3, True)
    assert tab.call("eval_file", path="mine.js").text == "first"
    assert "must be under" in other.fails("eval_file", path="mine.js", receipt=tab.receipt).text
    assert other.call("eval_file", path=str(tmp_path / "theirs.js"), receipt=tab.receipt).text == "second"


@pytest.mark.parametrize(
    ("older", "newer"),
    [("0.9.0", "0.10.0"), ("1.0.0-rc.2", "1.0.0"), ("1.0.0-rc.2", "1.0.0-rc.10"), ("1.0.0", "1.0.1-a")],
)
def test_versions_are_ordered(older, newer):
    assert (is_newer(newer, older), is_newer(older, newer), is_newer(newer, newer)) == (True, False, False)


@pytest.fixture
def old_install(tmp_path):
    """A copy of the package that gives its version as 0.0.1."""
    package = tmp_path / "tabwarden"
    shutil.copytree(Path(tabwarden.__file__).parent, package, ignore=shutil.ignore_patterns("extension"))
    (package / "__init__.py").write_text('from tabwarden import _core\n_core.__version__ = "0.0.1"\n')
    return package


def test_a_newer_client_replaces_the_hub_once_its_calls_are_done(new_home, old_install):
    home, running = new_home(), threading.Event()
    old = home.agent(PYTHONPATH=str(old_install.parent))
    assert status(home)["version"] == "0.0.1"

    async def hear(*_):
        running.set()

    under_way = old.start("wait", ms=4000, progress=hear)
    assert running.wait(30)
    assert home.agent().client.server_info.version == __version__
    assert under_way.result().text == "Waited 4000ms"
    assert f"Tabwarden is now {__version__}, and this server is 0.0.1" in old.call("wait", ms=1).notes
    assert old.call("wait", ms=1).notes == ""
    assert (status(home)["version"], len(status(home)["sessions"])) == (__version__, 2)


def test_a_hub_whose_files_were_replaced_makes_way_by_itself(new_home, old_install):
    home = new_home()
    agent, first = home.agent(PYTHONPATH=str(old_install.parent)), home.hub_pid
    (old_install / "__init__.py").write_text("")
    eventually(lambda: home.hub_pid not in (None, first) and not is_running(first), 60)
    assert status(home)["version"] == __version__
    assert f"Tabwarden is now {__version__}" in agent.call("wait", ms=1).notes


@pytest.mark.stress
@pytest.mark.only("chromium", reason="it launches its own browser")
def test_a_python_program_keeps_its_calls_and_tabs_through_an_upgrade(new_home, old_install, a):
    home = new_home()
    (old_install / "extension").symlink_to(Path(tabwarden.__file__).with_name("extension"))
    (old_install / "__init__.py").write_text("")
    settings = {"launch": "chromium", "headless": True, "env": {**home.env, "PYTHONPATH": str(old_install.parent)}}

    def owners():
        return {tab["safeUrl"]: tab["ownerPresent"] for tab in status(home)["tabs"]}

    async def program():
        async with tabwarden.connect(**settings) as lasting:
            async with tabwarden.connect(**settings) as leaving:
                tab, first = await lasting.new_tab(kept := a.page("")), home.hub_pid
                await leaving.new_tab(left := a.page(""))
                under_way = asyncio.create_task(lasting.wait(ms=2000))
                await lasting.wait(ms=0)
                (old_install / "__init__.py").write_text("# A new release.")
                assert await under_way == "Waited 2000ms"
                await asyncio.to_thread(eventually, lambda: home.hub_pid not in (None, first), 60)
                # The new hub learns the tabs' URLs once the browser has connected to it.
                await asyncio.to_thread(eventually, lambda: owners() == {kept: True, left: True}, 60)
            assert owners() == {kept: True, left: False}
            assert await tab.evaluate("location.href") == kept

    asyncio.run(program())
