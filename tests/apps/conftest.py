"""Real applications, driven through the core tools and judged by their servers' state."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest

from harness import eventually


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _end(server):
    with suppress(psutil.NoSuchProcess):
        for process in [*psutil.Process(server.pid).children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    server.wait()


@pytest.fixture
def home(new_home, new_browser):
    """With a browser of its own, since an application's cookies would reach every test site on the same host."""
    home = new_home()
    new_browser(home)
    return home


@pytest.fixture
def agent(home):
    """The core tools must do every job here."""
    return home.agent("--tools", "core")


@pytest.fixture
def serve(tmp_path):
    """Runs `python -m …` on a free port, which stands in the words as `{port}`, and returns its origin."""
    with ExitStack() as stack:

        def start(*words, **env):
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            log = tmp_path / "server.log"
            command = [sys.executable, "-m", *(word.replace("{port}", str(port)) for word in words)]
            output = {
                "stdin": subprocess.DEVNULL,
                "stdout": stack.enter_context(log.open("w")),
                "stderr": subprocess.STDOUT,
            }
            server = subprocess.Popen(command, env={**os.environ, **env}, cwd=tmp_path, **output)
            stack.callback(_end, server)
            eventually(lambda: server.poll() is not None or _is_listening(port), timeout=90)
            assert server.poll() is None, log.read_text()
            return f"http://127.0.0.1:{port}"

        yield start


@pytest.fixture
def ref():
    """Finds a control as an agent would: by its role and name in the snapshot, once it is there."""

    def find(tab, role, name):
        def look():
            lines = tab.call("find", role=role, text=name).text.splitlines()
            return next((line.split()[1][4:] for line in lines if line.startswith(">") and "ref=" in line), None)

        return eventually(look, timeout=60)

    return find
