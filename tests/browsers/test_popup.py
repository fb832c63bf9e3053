import pytest

from harness import eventually
from harness.popup import Popup

READ_ONLY, FULL = "read-only", "with full control"


def test_it_shows_the_link_and_the_held_tabs_and_takes_one_back(agent, browser, users_tab, a, b):
    users_tab(b.page("<title>Private</title>"))
    title = "<img src=x> & co"
    url = a.page(f"<title>{title}</title>") + "?token=secret"
    tab = agent.open(url)
    number = browser.tabs(url)[0]["id"]
    eventually(lambda: browser.api("action.getBadgeText", {"tabId": number}) == "AI")
    with Popup(browser) as popup:
        text = popup.shows(title)
        assert "Connected as “default”" in text and a.origin in text
        assert "Private" not in text and "secret" not in text
        popup.click(f"Take back: {title}")
        popup.shows("No tabs")
    for tool in "snapshot", "get_receipt", "close_tab":
        assert "the user took the receipt's tab back" in tab.fails(tool).text
    eventually(lambda: browser.api("action.getBadgeText", {"tabId": number}) == "")
    eventually(lambda: browser.api("tabs.get", number)["groupId"] == -1)
    browser.api("tabs.remove", number)


def test_pause_stops_running_and_new_commands_but_not_closing(agent, browser, visit, a):
    tab, other = visit("<script>count = 0</script>"), visit("")
    running = other.start("evaluate", script="fetch('/paused-under'); new Promise(() => {})")
    a.wait_for("/paused-under")
    with Popup(browser) as popup:
        popup.click("Pause")
        try:
            popup.shows("Paused")
            assert "paused agents under the command" in running.result().text
            refusal = tab.fails("evaluate", script="++count").text
            assert refusal.startswith("Tab safety: the user has paused")
            assert "paused" in agent.fails("new_tab", url=(unseen := a.page(""))).text
            assert "Turn Pause off" in agent.call("doctor").text
            assert browser.api("action.getBadgeText", {}) == "off"
            other.call("close_tab")
        finally:
            popup.click("Pause")
            popup.shows("Connected")
    assert tab.js("count") == 0
    assert not a.seen(unseen)


def test_a_tab_shared_for_reading_is_only_read_and_only_there(agent, browser, users_tab, a, b):
    number = users_tab(a.page("<title>Mine</title><button onclick=\"fetch('/pressed')\">Letter</button>"))
    with Popup(browser) as popup:
        receipt = popup.share(READ_ONLY)
        assert agent.call("list_tabs").json == []
        tab = agent.holding(receipt)
        assert tab.call("switch_tab").json["note"] == "(user tab, opted-in)"
        assert "Letter" in tab.call("snapshot").text
        assert [(entry["shared"], entry["receipt"]) for entry in agent.call("list_tabs").json] == [("read", receipt)]
        assert "right to act" in tab.fails("evaluate", script="fetch('/pressed')").text
        assert "right to rotate" in tab.fails("get_receipt").text
        assert "only they close it" in tab.fails("close_tab").text
        browser.api("tabs.update", number, {"url": b.page("<title>Elsewhere</title>")})
        popup.shows("No tabs")
    eventually(lambda: agent.call("list_tabs").json == [])
    assert not a.seen("/pressed")


def test_a_fully_shared_tab_is_worked_in_and_never_closed(agent, browser, users_tab, a):
    number = users_tab(a.page("<title>Lent</title>"))
    with Popup(browser) as popup:
        tab = agent.holding(popup.share(FULL))
        assert tab.js("document.title += ' out'") == "Lent out"
        assert "only they close it" in tab.fails("close_tab").text
        popup.click("Take back: Lent out")
        popup.shows("No tabs")
        assert popup.share(FULL) != tab.receipt
        assert "took the receipt's tab back" in tab.fails("evaluate", script="1").text
    assert browser.api("tabs.get", number)["groupId"] == -1


@pytest.mark.only("chromium", "firefox", reason="Safari has no tab groups for extensions")
def test_held_tabs_share_one_group(agent, browser, a):
    urls = [a.page("") for _ in range(3)]
    for opening in [agent.start("new_tab", url=url) for url in urls]:
        opening.result()

    def groups():
        return {tab["groupId"] for tab in browser.tabs() if tab["url"] in urls}

    eventually(lambda: -1 not in groups())
    (group,) = groups()
    assert browser.api("tabGroups.get", group)["title"] == "Tabwarden"
