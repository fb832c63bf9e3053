"""Several callers on one tab: revocation lasts, and no caller takes another's events."""

import os
import signal
import sys
import threading

import pytest

from harness import eventually
from tabwarden.demo.site import Response

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process's files")


@on_linux
def test_revocation_and_ownership_outlive_a_stale_or_lost_tabs_file(new_home, new_browser, a):
    home = new_home()
    browser = new_browser(home)
    owner, other = home.agent(), home.agent()
    tab = owner.open(a.page("<script>runs = 0</script>"))
    file = home.path / "tabs.json"

    def restart():
        """A call that is sent before its relay has noticed the hub's end has an unknown outcome."""
        for agent in owner, other:
            eventually(lambda agent=agent: not agent.attempt("list_browsers").is_error, 30)

    def check_after_restart(revoked):
        """The calls reach the new hub before the browser does."""
        restart()
        calls = [
            other.start(tool, receipt=revoked, script="runs++")
            for tool in ("evaluate", "revoke_receipts", "delegate_receipt", "close_tab")
        ]
        own = tab.start("evaluate", script="runs")
        other.call("list_browsers")
        os.killpg(browser.pid, signal.SIGCONT)
        assert ["receipt was revoked" in call.result().text for call in calls] == [True] * 4
        assert own.result().text == "0"
        assert [each["receipt"] for each in owner.call("list_tabs").json] == [tab.receipt]
        assert other.call("list_tabs").json == []

    def revoke():
        revoked, tab.receipt = tab.receipt, tab.call("revoke_receipts").json["receipt"]
        os.killpg(browser.pid, signal.SIGSTOP)
        return revoked

    stale = file.read_bytes()
    with home.full_disk():
        revoked = revoke()
    home.stop_hub(signal.SIGKILL)
    file.write_bytes(stale)  # The hub may have caught up just before it was killed.
    check_after_restart(revoked)

    revoked = revoke()
    home.stop_hub(signal.SIGKILL)
    file.unlink()
    check_after_restart(revoked)

    home.stop_hub(signal.SIGKILL)
    file.unlink()
    restart()
    assert [each["receipt"] for each in eventually(lambda: owner.call("list_tabs").json, 20)] == [tab.receipt]


def raise_later(tab, site, script):
    """Has the page run a script between two calls."""
    go = site.route(lambda _: cue.wait(30) and Response())
    cue, done = threading.Event(), site.route(Response())
    tab.js(f"void fetch('{go}').then(() => {{ {script}; fetch('{done}') }})")
    cue.set()
    site.wait_for(done)


@pytest.mark.parametrize("has_own_session", [True, False])
def test_each_caller_hears_of_an_event_once(visit, agent, new_agent, a, has_own_session):
    tab = visit("<p>Text")
    reader = (new_agent() if has_own_session else agent).holding(tab.call("delegate_receipt").json["receipt"])
    for word, callers in ("first", (reader, tab)), ("second", (tab, reader)):
        raise_later(tab, a, f"alert('{word}')")
        for caller in callers:
            assert caller.call("read_page").notes == f'Dialog: alert "{word}" was dismissed.'
    assert [caller.call("read_page").notes for caller in (reader, tab)] == ["", ""]
    assert "no such property" in reader.call("get_computed_style", selector="p", properties=["bogus"]).notes
    assert tab.call("read_page").notes == ""


def test_the_owner_hears_of_a_popup_that_a_delegate_opened(visit, new_agent, a):
    tab = visit(f"<a target=_blank href={a.page('<title>Popup</title>')}>Open</a>")
    lent = new_agent().holding(tab.call("delegate_receipt", rights=["read", "act"]).json["receipt"])
    assert "New tab:" in lent.call("click", text="Open").notes
    assert "New tab:" in tab.call("read_page").notes
    assert [caller.call("read_page").notes for caller in (lent, tab)] == ["", ""]


def test_events_past_the_limit_are_counted(visit):
    tab = visit("")
    notes = tab.call("evaluate", script="for (let n = 0; n < 23; n++) alert(n)").notes.splitlines()
    assert notes[0] == "3 older events of this tab were dropped."
    assert len(notes) == 21
