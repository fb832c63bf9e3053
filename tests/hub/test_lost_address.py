"""A client finds the running hub, or replaces it, whatever has happened to `hub.json`."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from harness import eventually
from harness.home import is_running
from tabwarden.daemon import address
from tabwarden.errors import TabwardenError
from tabwarden.state.locks import locked


def status_of(home):
    with closing(address.connect(home.path, "status")) as hub:
        return hub.result


def test_a_client_finds_the_hub_after_its_address_is_damaged(new_home):
    home = new_home()
    agent, file = home.agent(), home.path / "hub.json"
    pid = home.hub_pid
    damages = [
        lambda: file.write_text(""),
        file.unlink,
        lambda: file.write_text('{"version": 1, "socket": 5}'),
        lambda: shutil.rmtree(Path(json.loads(file.read_text())["socket"]).parent),  # As a cleaner of /tmp does.
    ]
    for damage in damages:
        damage()
        ThreadPoolExecutor().submit(status_of, home).result(timeout=15)
        assert home.hub_pid == pid
    agent.call("wait", ms=1)


def test_a_hub_whose_lock_was_deleted_makes_way(new_home):
    home = new_home()
    home.agent()
    old = home.hub_pid
    for name in "hub.lock", "hub.json":
        (home.path / name).unlink()
    home.agent().call("wait", ms=1)
    eventually(lambda: not is_running(old))
    assert home.hub_pid not in (None, old)


def test_a_hub_that_stays_out_of_reach_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(address, "FIND_S", 0.1)
    with locked(tmp_path / "hub.lock"), pytest.raises(TabwardenError, match="A hub is running, but"):
        address.connect(tmp_path, "status")
