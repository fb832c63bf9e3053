"""Where `setup` puts the extension, and how it leads the user there."""

import json
import os
import pty
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from harness import eventually
from harness.home import TABWARDEN
from tabwarden.browsers import install
from tabwarden.state.home import find_home
from tabwarden.state.pairings import Pairings


@pytest.fixture
def user(new_home, monkeypatch):
    """Someone who has not set TABWARDEN_HOME, and whose agents work in their own folder."""
    home = new_home()
    for name in "TABWARDEN_HOME", "XDG_DATA_HOME":
        home.env.pop(name, None)
        monkeypatch.delenv(name, raising=False)
    home.env["HOME"] = str(home.cwd)
    monkeypatch.setenv("HOME", str(home.cwd))
    home.path = find_home()
    return home


def set_up(home, *words):
    done = home.run("setup", *words, "--no-wait")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("browser", ["chrome", "firefox"])
def test_the_extension_is_where_a_file_dialog_shows_it_until_it_is_revoked(user, browser):
    said = set_up(user, browser)
    folder = user.cwd / "Tabwarden Extensions" / browser
    assert str(folder) in said and "hidden" not in said and "Pin" in said
    assert json.loads((folder / "pairing.json").read_text())["secret"] == Pairings(user.path).get(browser).secret
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700

    (folder / "background/main.js").write_text("stale")
    install.refresh_build(user.path, Pairings(user.path).get(browser))
    assert (folder / "background/main.js").read_text() != "stale"

    shutil.rmtree(folder.parent)
    assert str(folder) in set_up(user, browser) and (folder / "manifest.json").exists()
    assert user.run("setup", "--revoke", browser).returncode == 0
    assert not folder.parent.exists() and not list(user.path.glob("extensions/*"))


def test_a_folder_that_is_anothers_is_left_alone(user):
    (theirs := user.cwd / "Tabwarden Extensions/chrome").mkdir(parents=True)
    (theirs / "pairing.json").write_text("theirs")
    assert f"{theirs}-2" in set_up(user, "chrome")
    user.run("setup", "--revoke", "chrome")
    assert [(path.name, path.read_text()) for path in theirs.parent.glob("*/*")] == [("pairing.json", "theirs")]


def test_so_is_one_that_another_has_taken_since(user):
    set_up(user, "chrome")
    (theirs := user.cwd / "Tabwarden Extensions/chrome/pairing.json").write_text('{"secret": "theirs"}')
    install.refresh_build(user.path, Pairings(user.path).get("chrome"))
    assert f"{theirs.parent}-2" in set_up(user, "chrome")
    user.run("setup", "--revoke", "chrome")
    assert theirs.read_text() == '{"secret": "theirs"}'


def test_where_no_folder_can_be_made_it_says_how_to_reach_the_hidden_one(user):
    (user.cwd / "Tabwarden Extensions").write_text("A file")
    said = set_up(user, "chrome")
    assert str(user.path / "extensions/chrome") in said and "That folder is hidden" in said


def test_a_chosen_home_holds_its_builds_itself(new_home, tmp_path):
    home = new_home(HOME=str(tmp_path))
    assert str(home.path / "extensions/chrome") in set_up(home, "chrome")
    assert not list(tmp_path.iterdir())


def test_no_tool_reads_or_writes_a_build(user, new_agent, a):
    set_up(user, "chrome")
    folder = user.cwd / "Tabwarden Extensions/chrome"
    before = (folder / "background/main.js").read_text()
    tab = new_agent("--allow-folder", str(user.cwd)).open(a.page("<input type=file>"))
    assert "Blocked" in tab.fails("upload_file", selector="input", filePath=str(folder / "pairing.json")).text
    assert "Blocked" in tab.fails("read_page", path=str(folder / "background/main.js")).text
    assert tab.js("document.querySelector('input').files.length") == 0
    assert (folder / "background/main.js").read_text() == before
    tab.call("close_tab")


def test_at_a_terminal_it_opens_the_extensions_page(new_home, tmp_path):
    """The programs are stand-ins, which note what they are asked."""
    asked = tmp_path / "asked"
    for name in "firefox", "open":
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$@" >> {asked}\n')
        (tmp_path / name).chmod(0o755)
    home = new_home(PATH=str(tmp_path), DISPLAY="unused")
    set_up(home, "firefox")  # As from a script.
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb"), os.fdopen(theirs, "wb") as terminal:
        subprocess.run([*TABWARDEN, "setup", "firefox", "--no-wait"], env=home.env, stdout=terminal, check=True)
    (line,) = eventually(lambda: asked.exists() and asked.read_text().splitlines())
    assert line.endswith("about:debugging#/runtime/this-firefox")


def test_only_macos_can_open_chromes_page_and_nothing_safaris(tmp_path, monkeypatch):
    (program := tmp_path / "Applications/Google Chrome.app/Contents/MacOS/Google Chrome").parent.mkdir(parents=True)
    program.touch(mode=0o755)
    for name, value in {"HOME": tmp_path, "PATH": tmp_path, "DISPLAY": "unused"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr("sys.platform", "linux")
    assert install.page_opener("chromium") is None
    monkeypatch.setattr("sys.platform", "darwin")
    *command, app, page = install.page_opener("chromium")
    assert (command, Path(app).name, page) == (["open", "-a"], "Google Chrome.app", "chrome://extensions")
    assert install.page_opener("safari") is None
