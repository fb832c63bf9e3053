"""Many agents in one browser: whose tab is whose, and what a receipt gives."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually
from tabwarden.daemon.application import Application
from tabwarden.errors import Refusal
from tabwarden.guard.admission import MAX_CALLS_ON_TAB
from tabwarden.guard.tab_limits import MAX_TABS_OF_HUB, MAX_TABS_OF_TOKEN, require_room_in_hub
from tabwarden.hub.sessions import STATELESS_FACTOR
from tabwarden.hub.tabs import Tabs
from tabwarden.runtime.local import MAX_CALLS_OF_SESSION


@pytest.fixture
def other(server, tokens, browser):
    """A second session, which costs no process."""
    other = server.agent(tokens["second"])
    yield other
    other.close_tabs()
    other.close()


def lend(tab, borrower, *rights, ttl=600):
    return borrower.holding(tab.call("delegate_receipt", rights=list(rights), ttl=ttl).json["receipt"])


def test_four_clients_never_see_each_others_markers(server, tokens, agent, new_agent, a, full):
    def work(name, client):
        for number in range(50 if full else 3):
            marker = f"marker-{name}-{number}"
            client.call("new_tab", url=a.page(f"<h1>{marker}</h1>"))
            assert set(re.findall(r"marker-\d+-\d+", client.call("snapshot").text)) == {marker}
            client.call("close_tab")

    clients = [agent, new_agent(), server.agent(tokens["first"]), server.agent(tokens["first"])]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4), clients))


def test_anothers_tab_is_out_of_reach_until_it_is_handed_over(visit, agent, other, a):
    tab = visit("<title>Mine</title>")
    assert other.call("list_tabs").json == []
    assert "not opened by this MCP session" in other.fails("switch_tab", index=1).text
    for tool in ("close_tab", "get_receipt"):
        assert other.fails(tool, index=1).text.startswith("Tab safety:")
    assert "invalid receipt" in other.fails("navigate", url=a.page(""), receipt="1").text
    assert "no tab of its own" in other.fails("close_tab").text
    # Presenting the receipt uses the tab. Only revoking the others takes it.
    assert other.js("document.title", receipt=tab.receipt) == "Mine"
    assert (len(agent.call("list_tabs").json), other.call("list_tabs").json) == (1, [])
    taken = other.call("revoke_receipts", receipt=tab.receipt).json["receipt"]
    assert (agent.call("list_tabs").json, other.call("list_tabs").json[0]["receipt"]) == ([], taken)
    assert "revoked" in tab.fails("close_tab").text


def test_interleaved_forms_follow_the_receipt_alone(server, tokens, agent, a):
    over_http = [server.agent(tokens["first"]), server.agent(tokens["first"], "auto")]
    form = "".join(f"<input id=f{number}>" for number in range(5))
    for clients in (over_http, [agent, agent]):
        tabs = [client.open(a.page(form)) for client in clients]
        fills = [tab.start("fill", selector=f"#f{n}", value=f"{i}-{n}") for n in range(5) for i, tab in enumerate(tabs)]
        assert not any(fill.result().is_error for fill in fills)
        for i, tab in enumerate(tabs):
            assert tab.js("[...document.querySelectorAll('input')].map(f => f.value)") == [f"{i}-{n}" for n in range(5)]
            tab.call("close_tab")


def test_a_greedy_agent_is_refused_quickly_starves_nobody_and_can_still_close(agent, visit, other, a):
    tabs, started = [visit("") for _ in range(3)], a.page("")
    calls = []
    for tab in tabs[:2]:
        calls.append(tab.start("evaluate", script=f"fetch('{started}'); new Promise(() => {{}})", timeout=100_000))
        a.wait_for(started, tabs.index(tab) + 1)
        burst = [tab.start("evaluate", script="1") for _ in range(MAX_CALLS_ON_TAB)]
        refused = eventually(lambda burst=burst: [call for call in burst if call.done()], 30)
        assert "which is the limit" in refused[0].result().text
        calls += burst
    assert f"this session already has {MAX_CALLS_OF_SESSION} calls" in tabs[2].fails("evaluate", script="1").text
    assert other.open(a.page("")).js("6 * 7") == 42
    for tab in tabs[:2]:
        tab.call("close_tab")
    assert all(call.result().is_error for call in calls)
    assert tabs[2].js("1") == 1


def test_a_read_receipt_gives_nothing_more_by_any_way(visit, other, a):
    tab = visit("<title>Read me</title><button onclick='clicked = true'>Go</button>")
    reader = lend(tab, other, "read")
    assert reader.call("read_page").json["title"] == "Read me"
    for tool, arguments in [
        ("click", {"text": "Go"}),
        ("evaluate", {"script": "clicked = true"}),
        ("navigate", {"url": a.page("")}),
        ("get_receipt", {}),
        ("close_tab", {}),
        ("revoke_receipts", {}),
        ("delegate_receipt", {"rights": ["read", "act"]}),
    ]:
        assert reader.fails(tool, **arguments).text.startswith("Tab safety:"), tool
        assert other.fails(tool, **arguments).text.startswith("Tab safety:"), tool
        assert "Tab safety:" in other.fails("run_script", steps=[{"action": tool, "args": arguments}]).text
    assert "right to act" in reader.fails("wait_for_new_tab").text
    assert other.call("list_tabs").json == []
    assert reader.call("switch_tab").json["receipt"] == reader.receipt
    assert tab.js("typeof clicked") == "undefined"


def test_rotation_and_popups_keep_a_delegates_rights(visit, other, a, b):
    tab = visit(f"<a href='{a.page('<title>Popup</title>')}' target=_blank>Open</a>")
    assert "right to rotate" in lend(tab, other, "act").fails("navigate", url=b.page("")).text
    helper = lend(tab, other, "read", "act", "rotate")
    popup = re.search(r"receipt: ([\w-]+)", helper.call("click", text="Open").notes)[1]
    rotated = helper.call("navigate", url=b.page("")).json["receipt"]
    for receipt in (popup, rotated):
        assert other.js("1", receipt=receipt) == 1
        assert "right to close" in other.fails("close_tab", receipt=receipt).text
    assert other.call("list_tabs").json == []
    tab.agent.call("close_tab", index=2)


def test_a_popup_to_another_origin_needs_the_right_to_rotate(visit, other, browser, b):
    tab = visit(f"<a href={(url := b.page(''))} target=_blank>Open</a>")
    said = lend(tab, other, "read", "act").call("click", text="Open").notes
    assert "right to rotate" in said and "receipt: " not in said
    assert not browser.tabs(url)


def test_a_delegated_receipt_expires_and_so_do_those_made_from_it(visit, other):
    tab = visit("")
    brief = lend(tab, other, "read", "act", "rotate", "close", ttl=4)
    assert "only a receipt with all of the owner's rights" in brief.fails("revoke_receipts").text
    onward = brief.call("delegate_receipt", rights="Read, act", ttl=3600)
    assert "expires with the receipt" in onward.notes
    eventually(lambda: brief.attempt("switch_tab").is_error)
    assert "has expired" in other.fails("evaluate", script="1", receipt=onward.json["receipt"]).text
    assert tab.js("1") == 1
    for bad in ({"rights": ["own"]}, {"ttl": -1}, {"ttl": 1e12}):
        assert "Input validation error" in tab.fails("delegate_receipt", **bad).text


def test_revoking_ends_a_receipt_even_in_the_middle_of_its_rotation(visit, other, b, held_page):
    tab, (url, release) = visit(""), held_page(b)
    helper = lend(tab, other, "read", "act", "rotate")
    leaving = helper.start("navigate", url=url)
    b.wait_for(url)
    kept = tab.call("revoke_receipts").json["receipt"]
    release()
    assert "receipt" not in json.loads(leaving.result().text)
    assert "revoked" in helper.fails("get_receipt").text
    assert "revoked" in other.fails("get_receipt", receipt=tab.receipt).text
    assert other.call("get_receipt", receipt=kept).json["safeUrl"] == url


def test_a_gone_sessions_tab_goes_to_a_full_receipt_and_not_to_a_delegated_one(server, tokens, other, a):
    giver = server.agent(tokens["first"])
    tab = giver.open(a.page(""))
    helper = lend(tab, other, "read", "act", "rotate", "close")
    giver.close()
    helper.js("1")
    assert other.call("list_tabs").json == []
    other.js("1", receipt=tab.receipt)
    assert other.call("list_tabs").json[0]["receipt"] == tab.receipt


def test_stateless_callers_cannot_list_or_index_each_others_tabs(server, tokens, browser, a):
    first, second = (server.agent(tokens["first"], "auto") for _ in range(2))
    tab = first.open(a.page(""))
    listing = second.call("list_tabs")
    assert (listing.json, "Stateless" in listing.notes) == ([], True)
    for tool in ("switch_tab", "get_receipt", "close_tab"):
        assert tab.receipt not in second.fails(tool, index=1).text
        assert "pass `receipt`" in second.fails(tool).text
    tab.call("close_tab")


def test_a_stateless_caller_at_the_cap_evicts_no_tab_in_use(home, browser, new_server):
    agent = new_server(home, "--http", "0", "--no-token", MCP_MAX_TABS="1").agent(mode="auto")
    tabs = [agent.open() for _ in range(STATELESS_FACTOR)]
    assert f"all {STATELESS_FACTOR} tabs" in agent.fails("new_tab").text
    for tab in tabs:
        tab.call("close_tab")


def test_one_token_cannot_fill_the_hub_through_many_sessions(tmp_path, monkeypatch):
    monkeypatch.setattr(Tabs, "save", lambda _tabs: None)
    guard = Application(tmp_path).guard
    hub = guard.hub

    def fill(token):
        with pytest.raises(Refusal) as refused:
            for number in range(2 * MAX_TABS_OF_HUB):
                session = guard.open_session(f"{token}-{number}", {}, token=token)
                require_room_in_hub(hub, token)
                hub.tabs.create("browser", "run", session.id)
        return len(hub.tabs), str(refused.value).split()[3]

    assert fill("greedy") == (MAX_TABS_OF_TOKEN, "token")
    assert fill(None) == (MAX_TABS_OF_HUB, "hub")
