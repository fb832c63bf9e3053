"""What an agent is told of a tab that the user has shared for reading, or has taken back."""

import threading

import pytest

from harness import eventually
from harness.popup import Popup
from tabwarden.demo.site import Response


def take_back(browser, title):
    with Popup(browser) as popup:
        popup.click(f"Take back: {title}")
        popup.shows("No tabs")


@pytest.fixture
def stalled(a):
    """A path whose server answers only when the test has ended."""
    ended = threading.Event()
    yield a.route(lambda _seen: ended.wait(60) and Response(""), "/stalled")
    ended.set()


@pytest.fixture(autouse=True)
def _close_what_is_left(browser):
    before = {tab["id"] for tab in browser.tabs()}
    yield
    for tab in browser.tabs():
        if tab["id"] not in before and tab.get("title") == "Mine":
            browser.api("tabs.remove", tab["id"])


def test_a_read_only_share_says_so_at_once_and_in_its_refusal(agent, browser, users_tab, a):
    users_tab(a.page("<title>Letter</title><button onclick=\"fetch('/pressed')\">Send</button>"))
    with Popup(browser) as popup:
        tab = agent.holding(popup.share("read-only"))
        switched = tab.call("switch_tab")
        assert switched.json["readOnly"] is True and "shared this tab read-only" in switched.notes
        refusal = tab.fails("click", text="Send").text
        assert "shared this tab read-only" in refusal and "Full control" in refusal
        popup.click("Take back: Letter")
        popup.shows("No tabs")
        assert "readOnly" not in agent.holding(popup.share("with full control")).call("switch_tab").json
        popup.click("Take back: Letter")
    assert not a.seen("/pressed")


def test_a_current_tab_that_was_taken_back_is_not_called_closed(agent, browser, visit):
    visit("<title>Mine</title>")
    take_back(browser, "Mine")
    refusal = eventually(lambda: (reply := agent.attempt("snapshot")).is_error and reply).text
    assert "the user took this session's current tab back" in refusal and "closed" not in refusal


def test_nor_is_one_that_is_taken_back_under_a_script(browser, visit, a):
    running = visit("<title>Mine</title>").start("evaluate", script="fetch('/began'); new Promise(() => {})")
    a.wait_for("/began")
    take_back(browser, "Mine")
    reply = running.result()
    assert reply.is_error and "took the tab back" in reply.text and "outcome unknown" in reply.text


def test_nor_one_that_is_taken_back_while_its_link_loads(browser, visit, a, stalled):
    tab = visit(f"<title>Mine</title><a href={stalled}>On</a>")
    with Popup(browser) as popup:
        popup.shows("Mine")
        clicking = tab.start("click", text="On")
        a.wait_for("/stalled")
        popup.click("Take back: Mine")
    reply = clicking.result()
    assert not reply.is_error and "took the tab back" in reply.notes and "closed" not in reply.notes


def test_nor_one_that_is_taken_back_as_it_opens(agent, browser, a, stalled):
    with Popup(browser) as popup:
        opening = agent.start("new_tab", url=a.page(f"<title>Mine</title><script src={stalled}></script>"))
        popup.shows("Mine")
        popup.click("Take back: Mine")
    reply = opening.result()
    assert reply.is_error and "took the tab back" in reply.text and "closed" not in reply.text


def test_a_hub_that_was_away_does_not_claim_to_know_which_it_was(new_home, new_browser, a):
    home = new_home()
    own, agent = new_browser(home), home.agent()
    tab = agent.open(a.page("<title>Away</title>"))
    home.stop_hub()
    take_back(own, "Away")
    assert "or the user took it back" in tab.fails("snapshot").text
