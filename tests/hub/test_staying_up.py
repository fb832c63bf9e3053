"""A full disk, a power cut, a client or a page that runs wild, and a part that hangs."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import wait

import pytest

import tabwarden
from harness import eventually
from harness.pipe import PipeClient
from tabwarden.cli import main
from tabwarden.daemon import address

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process's files")


def audit_lines(home):
    return (home.path / "audit.jsonl").read_text().splitlines()


@on_linux
def test_a_full_disk_stops_no_call_and_is_named(new_agent, agent, home, a):
    kept, closed = agent.open(a.page("<button>Go</button>")), agent.open(a.page(""))
    with home.full_disk():
        closed.call("close_tab")
        for _ in range(25):  # Past the numbers that were reserved for refs.
            kept.call("navigate", url=a.page("<button>Go</button>"))
            assert "ref=" in kept.call("snapshot").text
        opened = agent.open(a.page(""))
        assert [tab["receipt"] for tab in agent.call("list_tabs").json] == [kept.receipt, opened.receipt]
        opened.call("revoke_receipts")
        assert "Can't write to" in home.run("doctor").stdout
    eventually(lambda: 1 in [tab["generation"] for tab in json.loads((home.path / "tabs.json").read_text())["tabs"]])
    assert "takes no file" not in agent.attempt("doctor").text


@pytest.mark.parametrize("content", [b"", b"\0" * 100])
def test_a_hub_starts_after_a_power_cut_and_a_torn_line_takes_no_other_with_it(new_home, content):
    home = new_home()
    (home.path / "launched/old").mkdir(parents=True)
    for name in "hub.json", "tabs.json", "refs.json", "typed-secrets.json", "launched/old/process.json":
        (home.path / name).write_bytes(content)
    (home.path / "audit.jsonl").write_text('{"v":1,"ti')
    assert "No hub is running" in home.run("status").stdout
    assert home.agent().call("list_tabs").json == []
    assert json.loads(audit_lines(home)[1])["tool"] == "safari_list_tabs"


@pytest.mark.stress
def test_a_client_that_does_not_read_is_refused_before_its_replies_pile_up(home, browser, visit):
    tab = visit("<script>runs = 0</script>")

    async def stall():
        client = await PipeClient.start(home)
        script = "runs++; 'x'.repeat(1_000_000)"
        numbers = client.pile_up(100, "evaluate", receipt=tab.receipt, script=script, maxLength=1_000_000)
        await client.until_answered()
        answers = [json.loads(await client.process.stdout.readline()) for _ in numbers]
        assert await client.call("evaluate", receipt=tab.receipt, script="1") == (True, "1")
        await client.close()
        return [not answer["result"]["isError"] for answer in answers]

    successes = asyncio.run(stall())
    assert 16 <= sum(successes) == tab.js("runs") < 60


def test_a_flood_of_popups_keeps_to_the_cap_and_costs_no_tab_of_the_sessions(new_agent, browser, a):
    agent, junk = new_agent(MCP_MAX_TABS="4"), a.page("")
    work = [agent.open(a.page("")) for _ in range(2)]
    tab = agent.open(a.page(f"<button onclick=\"for (let n = 0; n < 5; n++) window.open('{junk}')\">Open</button>"))
    assert "more popups than the tab cap" in "".join(tab.call("click", text="Open").notes for _ in range(2))
    eventually(lambda: len(browser.tabs(junk)) == 1)
    work.append(agent.open(a.page("")))
    assert [each.js("1") for each in (*work, tab)] == [1, 1, 1, 1]
    assert not browser.tabs(junk)
    agent.close_tabs()


@pytest.mark.cross_browser("firefox")
@pytest.mark.only("firefox", reason="Chromium opens a popup itself")
def test_surplus_popups_that_are_slow_to_open_are_closed_once_they_have(new_agent, browser, a):
    agent, junk = new_agent(MCP_MAX_TABS="2"), a.page("")
    tab = agent.open(a.page(f"<button onclick=\"for (let n = 0; n < 5; n++) window.open('{junk}')\">Open</button>"))
    browser.set_quirks(lateToStart="tabs.create")
    try:
        click = tab.start("click", text="Open")
        eventually(lambda: len(agent.call("list_tabs").json) == 6)
        assert not wait([click], timeout=0.5).done
        assert len(agent.call("list_tabs").json) == 6
    finally:
        browser.set_quirks(lateToStart=None)
    assert "evictedTab" not in click.result().notes
    assert len(browser.tabs(junk)) == 1


def test_a_restless_title_is_reported_a_few_times_a_second_and_a_reply_has_the_latest(agent, visit):
    loop = "const {port1, port2} = new MessageChannel(); let n = 0, last = 0; port1.onmessage = () => {"
    loop += "if (Date.now() > last + 10) [document.title, last] = [++n, Date.now()];"
    loop += "if (!window.done) port2.postMessage(0)}"
    tab = visit(f"<script>{loop}; port2.postMessage(0)</script>")
    titles, start = set(), time.monotonic()
    while len(titles) < 8:
        titles.add(agent.call("list_tabs").json[0].get("title"))
    assert len(titles) <= (time.monotonic() - start) * 4 + 3
    tab.js("window.done = true")
    for number in range(3):
        tab.js(f"history.pushState(null, '', '/at-{number}')")
        eventually(lambda number=number: tab.call("switch_tab").json["safeUrl"].endswith(f"/at-{number}"))


def test_a_receipt_holds_under_a_hub_that_lost_its_tab_and_a_call_keeps_to_its_timeout(new_home, new_browser, a):
    home = new_home()
    browser = new_browser(home)
    tab = home.agent().open(url := a.page(""))
    os.kill(browser.pid, signal.SIGSTOP)
    home.stop_hub(signal.SIGKILL)
    (home.path / "tabs.json").write_text("")
    heir = home.agent()
    asking = heir.start("evaluate", script="1", receipt=tab.receipt)
    eventually(lambda: not tab.agent.attempt("list_browsers").is_error, 30)  # Its relay has found the new hub.
    listing = tab.agent.start("list_tabs")
    tab.agent.call("list_browsers")
    os.kill(browser.pid, signal.SIGCONT)
    assert asking.result().text == "1"
    assert [each["safeUrl"] for each in listing.result().json] == [url]
    browser.quit()
    eventually(lambda: "did not connect in 2 s" in tab.fails("evaluate", script="1", timeout=2000).text)


def test_status_and_doctor_name_a_frozen_hub(new_home, monkeypatch, capsys):
    home = new_home()
    home.agent()
    monkeypatch.setattr(address, "ANSWER_S", 0.2)
    monkeypatch.setenv("TABWARDEN_HOME", str(home.path))
    os.kill(pid := home.hub_pid, signal.SIGSTOP)
    try:
        for command in "status", "doctor":
            monkeypatch.setattr(sys, "argv", ["tabwarden", command])
            with pytest.raises(SystemExit) as ended:
                main()
            assert f"kill -9 {pid}" in f"{ended.value.code}{capsys.readouterr().out}"
    finally:
        os.kill(pid, signal.SIGCONT)


def test_http_is_served_over_tls(home, new_server, tmp_path, monkeypatch):
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", "key.pem", "-out", "cert.pem"], cwd=tmp_path, capture_output=True)
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    assert "Cannot use --tls-cert" in home.run("--http", "0", "--no-token", "--tls-cert", cert).stderr
    server = new_server(home, "--http", "0", "--no-token", "--tls-cert", cert, "--tls-key", key)
    assert server.url.startswith("https://")
    monkeypatch.setenv("SSL_CERT_FILE", cert)

    async def list_tabs():
        async with tabwarden.connect(server.url) as browser:
            return await browser.list_tabs()

    assert asyncio.run(list_tabs()) == []
