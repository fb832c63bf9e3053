"""What holds for a whole home, and so needs one of its own. One browser serves them all."""

import signal
import subprocess
import threading
import time

import pytest

from harness import eventually
from harness.browser import Browser
from harness.file_keychain import keychain_variables
from harness.home import TABWARDEN, Home
from tabwarden.demo.site import Response


@pytest.fixture(scope="module")
def home(portal, tmp_path_factory):
    keychain = keychain_variables(tmp_path_factory.mktemp("keychain"))
    home = Home(portal, tmp_path_factory.mktemp("home-wide"), TABWARDEN_GRACE="1", **keychain)
    yield home
    home.close()


@pytest.fixture(scope="module")
def own_browser(home, setup):
    browser = Browser(home, setup)
    yield browser.start()
    browser.close()


@pytest.fixture(scope="module")
def agent(home, own_browser):
    return home.agent()


def test_no_client_escapes_the_homes_policy(home, agent, a, b):
    tab, policy = agent.open(b.page("")), home.path / "policy.toml"
    policy.write_text(f'allow = ["{a.origin}"]')
    (home.cwd / "lax.toml").write_text('allow = ["*"]')
    try:
        for client in (agent, home.agent("--policy", "lax.toml")):
            assert "site policy denies" in client.fails("new_tab", url=b.page("")).text
            assert "site policy denies" in client.fails("read_page", receipt=tab.receipt).text
        tab.call("close_tab")
    finally:
        policy.write_text('default = "allow"')


def test_a_new_key_ends_receipts_unless_they_are_kept_and_owners_list_new_ones(home, agent, a):
    tab = agent.open(a.page("<title>Kept</title>"))
    assert home.run("key", "rotate", "--keep-receipts").returncode == 0
    assert tab.js("document.title") == "Kept"
    assert home.run("key", "rotate").returncode == 0
    refused = tab.fails("read_page")
    assert ("the key has been replaced" in refused.text, list(refused.advice)) == (True, ["list_tabs"])
    renewed = agent.holding(agent.call("list_tabs").json[-1]["receipt"])
    assert renewed.js("document.title") == "Kept"
    renewed.call("close_tab")


def test_a_keychain_secret_stays_masked_and_a_revocation_holds_under_the_next_hub(home, agent, a):
    adding = [*TABWARDEN, "secret", "add", "mail-key", "--origin", a.origin]
    subprocess.run(adding, env=home.env, input=b"Pw4x-keychain\n", check=True, capture_output=True)
    assert home.run("secret", "list").stdout == f"MAIL_KEY {a.origin}\n"
    tab = agent.open(a.page("<input id=key>"))
    tab.call("fill", selector="#key", value="{{secret:mail-key}}")
    lent = tab.call("delegate_receipt").json["receipt"]
    tab.receipt = tab.call("revoke_receipts").json["receipt"]
    home.stop_hub(signal.SIGKILL)
    eventually(lambda: not agent.attempt("wait", ms=0).is_error)
    assert tab.js("[key.value, key.value.length]") == ["{{secret:MAIL_KEY}}", 13]
    assert "revoked" in agent.fails("read_page", receipt=lent).text
    assert not any(b"Pw4x" in path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    assert home.run("secret", "remove", "MAIL_KEY").returncode == 0
    assert "There is no secret" in tab.fails("fill", selector="#key", value="{{secret:MAIL_KEY}}").text
    tab.call("close_tab")


def test_an_idle_http_session_loses_its_tabs_unless_it_holds_a_stream(home, own_browser, new_server, a):
    server = new_server(home, "--http", "0", "--no-token", SAFARI_MCP_SESSION_IDLE_MIN="0.02")
    listening, silent = server.session(), server.session()
    kept, lost = a.page(""), a.page("")
    with server.http.stream("GET", server.url, headers=listening):
        server.call(listening, "new_tab", url=kept)
        server.call(silent, "new_tab", url=lost)
        eventually(lambda: not own_browser.tabs(lost), 30)
        time.sleep(1)  # One more sweep.
        assert own_browser.tabs(kept)
    assert server.call(silent, "list_tabs") == "[]"
    eventually(lambda: not own_browser.tabs(kept), 30)


def test_an_abandoned_tab_stays_until_its_input_is_sent(home, own_browser, a):
    sent = threading.Event()
    reset = f"fetch('{a.route(lambda _: sent.wait(60) and Response())}').then(() => field.value = '')"
    form, plain = a.page(f"<input id=field><script>{reset}</script>"), a.page("")
    leaving = home.agent()
    leaving.open(form).call("fill", selector="input", value="Draft")
    leaving.open(plain)
    later = home.agent()
    later.open(last := a.page("")).js("1")
    for client, closed in (leaving, plain), (later, last):  # The second sweep starts after the first has ended.
        client.close()
        eventually(lambda closed=closed: not own_browser.tabs(closed), 30)
    assert own_browser.tabs(form)
    sent.set()
    eventually(lambda: not own_browser.tabs(form), 30)
