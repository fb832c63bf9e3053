"""What `--tools` lets run."""

import asyncio

import pytest

import tabwarden
from tabwarden.tools.catalog import TOOLS, is_among
from tabwarden.tools.table import ACTIONS

LIST = "new_tab,read_page,run_script"


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_list_binds_batches(new_agent, new_server, home, tokens, a, transport):
    if transport == "stdio":
        agent = new_agent("--tools", LIST)
    else:
        agent = new_server(home, "--http", "0", "--tools", LIST).agent(tokens["first"])
    tab = agent.open(a.page("<button onclick=\"fetch('/ran')\">Go</button>"))
    steps = {"evaluate": {"script": "await fetch('/ran')"}, "clickAndOpenPopup": {"selector": "button"}}
    for action, args in steps.items():
        read, refused = tab.fails("run_script", steps=[{"action": "readPage"}, {"action": action, "args": args}]).json
        assert ("result" in read, "--tools leaves it out" in refused["error"]) == (True, True)
    tab.call("run_script", steps=[{"action": "getReceipt"}, {"action": "closeTab"}])
    assert "/ran" not in [request.path for request in a.requests]
    agent.close()


def test_a_list_binds_the_batches_of_the_python_api(home, new_server, tokens, browser, a):
    url = new_server(home, "--http", "0", "--tools", LIST).url

    async def run():
        async with tabwarden.connect(url, token=tokens["first"]) as client, await client.new_tab(a.page("")) as tab:
            with pytest.raises(tabwarden.Failed, match="--tools leaves it out"):
                await tab.run_script([{"action": "evaluate", "args": {"script": "1"}}])

    asyncio.run(run())


def test_core_only_shortens_the_list(home):
    agent = home.agent("--tools", "core")
    assert "safari_wait" not in [tool.name for tool in agent.tools()]
    agent.call("wait", ms=1)
    agent.call("run_script", steps=[{"action": "wait", "args": {"ms": 1}}])
    agent.close()


def test_every_action_can_be_named_in_a_list():
    assert all(is_among(tool, TOOLS) for tool in ACTIONS.values())
