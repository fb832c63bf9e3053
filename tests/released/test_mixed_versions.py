"""The first release's extension, home, programs, node, gateway and relay, each beside today's code."""

import doctest
import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import tabwarden._core
from harness import eventually
from harness.fleet import Nats, Node
from harness.home import TABWARDEN
from tabwarden.browsers import build
from tabwarden.core import __version__

COMMIT = "2bd3065"
FORM = "<title>Form</title><input id=name><input type=file onchange=\"fetch('/file', {method: 'POST', body: files[0]})\"><button onclick=\"confirm('Sure?')\">Ask</button>"  # noqa: E501
STORIES = """
import asyncio, sys
from mcp import Client, StdioServerParameters
from tabwarden.stage.actor import Actor
from tabwarden.stage.site import Site
from tabwarden.stage.stories import STORIES

async def main():
    server = StdioServerParameters(command=sys.argv[2], args=sys.argv[3:], env={"TABWARDEN_HOME": sys.argv[1]})
    async with Client(server) as client:
        for story in STORIES:
            await story(Actor(client), Site(), Site("localhost"))
        print(len(STORIES), client.server_info.version)

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Its source, with today's Rust core."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(
        ["git", "archive", COMMIT, "python", "extension", "docs"], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"needs a clone that has the commit {COMMIT}")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    shutil.copy(tabwarden._core.__file__, folder / "python/tabwarden")
    (folder / "python/tabwarden/__init__.py").write_text('from tabwarden import _core\n_core.__version__ = "0.1.0"\n')
    return folder


def do_a_job(agent, home, a, b):
    (home.cwd / "note.txt").write_text("From the client")
    tab = agent.open(a.page(f"{FORM}<iframe src={b.page('<h1>Framed</h1>')}></iframe>"))
    assert 'button "Ask"' in tab.call("snapshot").text
    assert 'Dialog: confirm "Sure?" was dismissed' in tab.call("click", text="Ask").notes
    tab.call("upload_file", selector="[type=file]", filePath="note.txt")
    assert a.wait_for("/file").body == b"From the client"
    eventually(lambda: "Framed" in tab.attempt("read_page", frame=b.origin).text)
    steps = [
        {"action": "fill", "args": {"selector": "#name", "value": "Ada"}},
        {"action": "evaluate", "args": {"script": "document.getElementById('name').value"}},
        {"action": "screenshot"},
        {"action": "click", "args": {"selector": "#missing"}},
    ]
    batch = tab.fails("run_script", steps=steps)
    assert (batch.json[1]["result"], batch.content[1].type) == ("Ada", "image")
    assert batch.json[3]["error"].startswith("Element not found")
    assert [(entry["index"], entry["title"]) for entry in agent.call("list_tabs").json] == [(1, "Form")]
    tab.attempt("evaluate", script=f"location = '{b.page('')}'")
    refusal = eventually(lambda: (reply := tab.attempt("read_page")).advice and reply)
    assert agent.call("get_receipt", **refusal.advice["get_receipt"]).json["index"] == 1
    assert tab.call("close_tab").text == "Tab closed"


def test_its_extension_works_with_this_hub(release, monkeypatch, new_home, new_browser, setup, a, b):
    if setup == "safari-b":
        pytest.skip("there a tab can't be created with a URL, which is how that extension opens one")
    monkeypatch.setattr(build, "SOURCE", release / "extension")
    browser = new_browser(home := new_home())
    assert not (browser.extension / "contract").exists()
    do_a_job(home.agent(), home, a, b)
    assert "the fence can't hold" in home.agent("--fence").fails("new_tab", url=a.page("", "/fenced")).text
    assert not a.seen("/fenced")


@pytest.mark.only("chromium", reason="only there does a build that was loaded from a folder last")
def test_a_browser_that_it_has_set_up_stays_in_its_folder_and_gets_updates(release, new_home, new_browser, a):
    home = new_home()
    browser = new_browser(home, start=False, paired=False)
    assert home.run("setup", "chrome", "--no-wait", PYTHONPATH=str(release / "python")).returncode == 0
    browser.extension = home.path / "extensions/chrome"
    browser.start()
    agent = home.agent()
    assert "version 0.1.0, older than" in (opened := agent.call("new_tab", url=a.page("<h1>Kept</h1>"))).notes
    assert __version__ in agent.call("reload_extension").text
    assert "Kept" in agent.call("snapshot", receipt=opened.json["receipt"]).text

    # The same home, as the usual one of a user who has chosen none.
    usual = home.cwd / ("Library/Application Support" if sys.platform == "darwin" else ".local/share") / "tabwarden"
    usual.parent.mkdir(parents=True)
    usual.symlink_to(home.path)
    said = home.run("setup", "chrome", "--no-wait", TABWARDEN_HOME="", XDG_DATA_HOME="", HOME=str(home.cwd)).stdout
    assert str(browser.extension) in said and not (home.cwd / "Tabwarden Extensions").exists()


def test_its_client_program_works_with_this_server(release, home, shared_browser):
    command = [sys.executable, "-c", STORIES, home.path, *TABWARDEN]
    env = {**home.env, "PYTHONPATH": str(release / "python")}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.stdout == f"3 {__version__}\n", done.stderr


@pytest.mark.parametrize("page", ["core.md", "receipt-format.md"])
def test_its_examples_of_the_core_run_as_printed(release, page):
    blocks = re.findall(r"```pycon\n(.*?)```", (release / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


@pytest.mark.parametrize("older", ["node", "gateway"])
def test_its_node_and_its_gateway_work_in_this_fleet(release, new_home, tmp_path, a, b, older):
    homes = {
        role: new_home(**({"PYTHONPATH": str(release / "python")} if role == older else {}))
        for role in ("node", "gateway")
    }
    with closing(Nats(tmp_path)) as nats, closing(Node(homes["node"], "--nats", nats.address, "--name", "one")) as node:
        node.joined()
        agent = homes["gateway"].agent("--nats", nats.address)
        assert (agent.tools()[0].title is None) == (older == "gateway")
        do_a_job(agent, homes["gateway"], a, b)


@pytest.mark.parametrize("module", ["daemon", "address"])
def test_its_relay_and_its_retiring_hub_can_start_this_hub(new_home, module):
    home = new_home()
    with (home.cwd / "log").open("w") as log:
        command = [TABWARDEN[0], "-P", "-m", f"tabwarden.server.{module}", home.path]
        subprocess.run(command, env=home.env, stdout=subprocess.PIPE, stderr=log, check=True)
    assert json.loads(home.run("status", "--json").stdout)["running"]
