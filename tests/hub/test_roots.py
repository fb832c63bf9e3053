"""The client's files, and its MCP roots as allowed folders."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from mcp import StdioServerParameters
from mcp.types import ErrorData, ListRootsResult, Root

from harness.agent import Agent
from harness.home import TABWARDEN

ERAS = pytest.mark.parametrize("mode", ["legacy", "auto"])


@pytest.fixture
def script():
    """Outside the folders that are allowed anyway."""
    with tempfile.TemporaryDirectory(prefix="my é ", dir="/var/tmp") as folder:
        (path := Path(folder, "script.js")).write_text("'ran'")
        yield path


@pytest.fixture
def rooted(home):
    with ExitStack() as stack:

        def make(roots, *flags, mode="legacy", url=None):
            async def list_roots(_context):
                agent.asked += 1
                if roots is None:
                    return ErrorData(code=-32603, message="Broken")
                return ListRootsResult(roots=[Root(uri=root.as_uri()) for root in roots])

            command, *args = [*TABWARDEN, *flags]
            server = url or StdioServerParameters(command=command, args=args, env=home.env, cwd=home.cwd)
            agent = Agent(home.portal, server, mode, list_roots_callback=list_roots)
            agent.asked = 0
            stack.callback(agent.close)
            return agent

        yield make


@ERAS
def test_roots_are_allowed_while_the_client_lists_them(visit, rooted, script, mode):
    receipt, roots = visit("").receipt, [script.parent]
    agent, call = rooted(roots, mode=mode), {"path": str(script), "receipt": receipt}
    agent.call("evaluate", script="1", receipt=receipt)
    assert agent.asked == 0
    assert agent.call("run_script", steps=[{"action": "evalFile", "args": call}]).json[0]["result"] == "ran"
    agent.call("evaluate", script="'saved'", path=str(script.with_name("result.txt")), receipt=receipt)
    assert script.with_name("result.txt").read_text() == "saved"
    roots[:] = [Path("/")]
    assert "must be under" in agent.fails("eval_file", **call).text


def test_roots_do_not_widen_named_folders_and_a_failure_to_list_them_is_no_harm(visit, rooted, home, script):
    receipt = visit("").receipt
    narrow = rooted([script.parent], "--allow-folder", str(home.cwd))
    assert "must be under" in narrow.fails("eval_file", path=str(script), receipt=receipt).text
    (home.cwd / "own.js").write_text("'own'")
    assert rooted(None).call("eval_file", path="own.js", receipt=receipt).text == "own"


def test_a_file_is_replaced_whole_and_a_pipe_is_refused_at_once(visit, tmp_path):
    tab, file, pipe = visit(""), tmp_path / "long.txt", tmp_path / "pipe"
    tab.call("evaluate", script="'a longer text'", path=str(file))
    tab.call("evaluate", script="'short'", path=str(file))
    assert file.read_text() == "short"
    os.mkfifo(pipe)
    assert "not a regular file" in tab.fails("eval_file", path=str(pipe)).text
    assert "not a regular file" in tab.fails("evaluate", script="1", path=str(pipe)).text


@ERAS
def test_the_roots_of_an_http_client_do_not_count(visit, rooted, home, new_server, script, mode):
    agent = rooted([script.parent], mode=mode, url=new_server(home, "--http", "0", "--no-token").url)
    assert "must be under" in agent.fails("eval_file", path=str(script), receipt=visit("").receipt).text
    agent.close()
