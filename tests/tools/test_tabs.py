import threading
from concurrent.futures import wait

import pytest

from tabwarden.demo.site import Response


@pytest.mark.cross_browser("firefox", "safari-a", "safari-b")
def test_opening_listing_switching_and_closing(agent, browser, a):
    first, second = a.page("<title>One</title>"), a.page("<title>Two</title>")
    opened = agent.call("new_tab", url=f"{first}?token=1#part").json
    one, two = opened["receipt"], agent.open(second).receipt
    assert opened.pop("status") == 200
    assert opened == {"tabIndex": 1, "title": "One", "safeUrl": first, "receipt": one, "browser": "default"}
    assert agent.call("list_tabs").json == [
        {"index": 1, "title": "One", "safeUrl": first, "receipt": one},
        {"index": 2, "title": "Two", "safeUrl": second, "receipt": two, "active": True},
    ]
    switched = {"tabIndex": 1, "title": "One", "safeUrl": first, "receipt": one, "owned": True}
    assert agent.call("switch_tab", index="1").json == switched
    assert agent.js("document.title") == "One"
    assert "Tab not found at index 9" in agent.fails("switch_tab", index=9).text
    assert "identify different tabs" in agent.fails("close_tab", receipt=one, index=2).text
    assert agent.call("close_tab", url=f"https://example.com/#mcp-tab={two}").text == "Tab closed"
    assert not browser.tabs(second)
    assert agent.js("document.title") == "One"


def test_a_bad_receipt_is_refused_and_changes_nothing(visit, agent):
    tab = visit("<title>Mine</title>")
    forged = tab.receipt[:-3] + ("A" if tab.receipt[-3] != "A" else "B") + tab.receipt[-2:]
    for receipt in forged, tab.receipt[:-1], "0" * 36, "undefined", "\u2603":
        for tool in "evaluate", "close_tab", "get_receipt", "switch_tab":
            refusal = agent.fails(tool, script="document.title = 'Hit'", receipt=receipt)
            assert refusal.text.startswith("Tab safety:")
    assert agent.call("list_tabs", **refusal.advice["list_tabs"]).json[0]["receipt"] == tab.receipt
    assert agent.js("document.title") == "Mine"


def test_at_the_cap_the_least_recently_used_tab_goes(new_agent, browser, a):
    agent = new_agent(MCP_MAX_TABS="2")
    urls = [a.page("") for _ in range(3)]
    used, idle = agent.open(urls[0]), agent.open(urls[1])
    used.js("1")
    third = agent.call("new_tab", url=urls[2]).json
    assert third["evictedTab"] == {"receipt": idle.receipt, "safeUrl": urls[1]}
    assert [bool(browser.tabs(url)) for url in urls] == [True, False, True]
    assert "least recently used" in idle.fails("evaluate", script="1").text
    agent.close_tabs()


def test_one_tab_keeps_the_order_and_others_do_not_wait(visit, a):
    release = threading.Event()
    slow = a.route(lambda _: release.wait(60) and Response())
    busy, free = visit("<script>order = []</script>"), visit("")
    calls = [busy.start("evaluate", script=f"await fetch('{slow}'); order.push(0)")]
    a.wait_for(slow)
    calls += [busy.start("evaluate", script=f"order.push({number})") for number in range(1, 10)]
    assert free.js("1 + 1") == 2
    assert not any(call.done() for call in calls)
    release.set()
    wait(calls)
    assert busy.js("order") == list(range(10))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_long_call_reports_progress_and_can_be_cancelled(new_agent, a, mode):
    agent = new_agent(mode=mode)
    assert (agent.client.protocol_version >= "2026") is (mode == "auto")
    tab = agent.open(a.page(""))
    alive = threading.Event()

    async def progress(*_):
        alive.set()

    endless = tab.start("evaluate", script="new Promise(() => {})", timeout=600_000, progress=progress)
    assert alive.wait(30)
    endless.cancel()
    assert tab.js("1 + 1") == 2
    agent.close_tabs()


def test_a_batch_keeps_to_its_tab_and_stops_at_a_failure(agent, a):
    steps = [
        {"action": "newTab", "args": {"url": a.page("")}},
        {"action": "evaluate", "args": {"script": "({ran: window.ran = 1})"}},
        {"action": "waitForTime", "args": {"ms": 1}},
        {"action": "evaluate", "args": {"script": "throw new Error('no')"}},
        {"action": "evaluate", "args": {"script": "ran = 2"}},
    ]
    assert agent.fails("run_script", steps=steps).json[1:] == [
        {"action": "evaluate", "result": {"ran": 1}},
        {"action": "waitForTime", "result": "Waited 1ms"},
        {"action": "evaluate", "error": "Error: no"},
    ]
    assert agent.js("ran") == 1
    assert "Unknown action: nope" in agent.fails("run_script", steps='[{"action": "nope"}]').json[0]["error"]


def test_get_receipt_in_a_batch_takes_the_receipt_in_either_place(visit, agent):
    wanted, _current = visit("").receipt, visit("")
    for step in {"receipt": wanted}, {"args": {"receipt": wanted}}:
        [done] = agent.call("run_script", steps=[{"action": "getReceipt", **step}]).json
        assert (done["result"]["index"], done["result"]["receipt"]) == (1, wanted)


def test_arguments_as_clients_spell_them(visit, agent):
    tab = visit("")
    assert agent.js(7, receipt=f" {tab.receipt}\n", timeout="5000", frame=None, max_length=9.0, unknown=1) == 7
    assert agent.js("1", receipt="") == 1
    assert "Input validation error for safari_evaluate: script: Field required" in tab.fails("evaluate").text
    assert "Tool safari_nope not found" in tab.fails("nope").text
