import socket
import threading

import pytest

from harness import eventually
from tabwarden.demo.site import Response
from tabwarden.errors import TabwardenError
from tabwarden.guard.urls import target_url


@pytest.fixture
def dead_url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}/"


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("example.com", "https://example.com"),
        (" example.com:8443/a?b ", "https://example.com:8443/a?b"),
        ("//example.com", "https://example.com"),
        ("localhost:3000", "http://localhost:3000"),
        ("127.0.0.1/x", "http://127.0.0.1/x"),
        ("[::1]:80", "http://[::1]:80"),
        ("localhost.example.com", "https://localhost.example.com"),
        ("HTTP://example.com", "HTTP://example.com"),
        ("about:blank", "about:blank"),
    ],
)
def test_a_url_is_taken_as_people_type_it(given, url):
    assert target_url(given) == url


@pytest.mark.parametrize(
    "url",
    [
        "data:text/html,hi",
        "blob:http://127.0.0.1/1",
        "file:///tmp/x.html",
        "javascript:void(0)",
        "chrome://version",
        "/a",
        "",
    ],
)
def test_only_web_urls_are_opened(url):
    with pytest.raises(TabwardenError, match=r"only opens http\(s\) URLs"):
        target_url(url)


def test_navigate_keeps_the_receipt_within_an_origin(visit, a):
    url = a.page("<title>Second</title>") + "?q=1#f"
    assert visit("").call("navigate", url=url).json == {"title": "Second", "url": url, "status": 200}


@pytest.mark.cross_browser("firefox", "safari-b")
def test_navigate_gives_a_receipt_for_where_a_redirect_ends(visit, a, b, new_agent):
    end = b.page("<title>B</title>")
    tab = visit("")
    result = tab.call("navigate", url=a.route(Response(status=302, headers={"Location": end}))).json
    assert (result["url"], result["title"]) == (end, "B")
    stranger = new_agent()
    assert stranger.js("origin", receipt=result["receipt"]) == b.origin
    # The old receipt follows the rotation only in the session that has seen it.
    assert tab.js("origin") == b.origin
    assert "not valid for this origin" in stranger.fails("evaluate", script="1", receipt=tab.receipt).text


@pytest.mark.cross_browser("firefox", "safari-b")
def test_navigate_to_a_fragment(agent, a):
    url = a.page("<script>loaded = Math.random()</script>")
    tab = agent.open(url)
    loaded = tab.js("loaded")
    for fragment in "#/sent", "#/sent", "#", "#":
        assert tab.call("navigate", url=url + fragment, timeout=5000).json["url"] == url + fragment
    assert tab.js("loaded") == loaded


@pytest.mark.not_in_webkit("the stand-in has no viewer")
def test_navigate_to_a_fragment_of_a_page_that_cannot_be_scripted(agent, a):
    pdf = a.route(Response(b"%PDF-1.1", headers={"Content-Type": "application/pdf"}))
    tab = agent.open(pdf)
    for _ in range(2):
        assert tab.call("navigate", url=f"{pdf}#page=2", timeout=5000).json["url"] == f"{pdf}#page=2"
    url = a.route(Response(status=302, headers={"Location": "/app"}), "/app")
    for fragment in "#/sent", "#/sent", "#/inbox":
        assert "did not load" in tab.fails("navigate", url=url + fragment, timeout=5000).json["error"]
    a.page("<title>Up again</title>", "/app")
    assert tab.call("navigate", url=f"{url}#/inbox", timeout=5000).json["title"] == "Up again"


def test_navigate_returns_once_parsed_and_says_if_it_is_not(visit, a):
    release = threading.Event()
    slow = a.route(lambda _: release.wait(30) and Response(headers={"Content-Type": "text/javascript"}))
    tab = visit("")
    try:
        assert "loading" not in tab.call("navigate", url=a.page(f"<img src={slow}?image>")).json
        blocked = a.page(f"<script src={slow}></script>")
        result = tab.call("navigate", url=blocked, timeout=1500).json
        assert (result["url"], result["loading"]) == (blocked, True)
    finally:
        release.set()


@pytest.mark.cross_browser("firefox", "safari-a", "safari-b")
def test_a_failed_load_is_an_error_that_still_gives_the_receipt(visit, a, dead_url, new_agent):
    result = visit("").fails("navigate", url=dead_url).json
    assert "did not load" in result["error"]
    assert result["url"] == dead_url
    assert new_agent().call("navigate", url=a.page("<title>Out</title>"), receipt=result["receipt"]).json["title"]


@pytest.mark.only("firefox", reason="only Firefox's error page says what failed")
def test_an_error_page_that_was_left_does_not_fail_the_next_load(visit, browser, a, dead_url):
    browser.set_quirks(lateErrorPage=True)
    tab = visit("")
    tab.fails("navigate", url=dead_url)
    eventually(lambda: browser.do("eventsHeldBack"))
    assert tab.call("navigate", url=a.page("<title>Out</title>")).json["title"] == "Out"


def test_a_new_tab_that_fails_to_load_can_be_closed(agent, dead_url):
    result = agent.fails("new_tab", url=dead_url).json
    assert "did not load" in result["error"]
    assert agent.call("close_tab", receipt=result["receipt"]).text == "Tab closed"


@pytest.mark.cross_browser("firefox", "safari-b")
def test_an_empty_answer_is_no_success_and_leaves_the_page(visit, a):
    tab = visit("<title>Here</title>")
    assert "No new page came" in tab.fails("navigate", url=a.route(Response(status=204))).json["error"]
    assert tab.js("document.title") == "Here"


def test_navigate_overtakes_a_load_that_hangs(visit, a):
    release = threading.Event()
    slow = a.route(lambda _: release.wait(30) and Response())
    tab = visit("")
    try:
        tab.js(f"location = '{slow}'")
        a.wait_for(slow)
        assert tab.call("navigate", url=a.page("<title>Quick</title>")).json["title"] == "Quick"
    finally:
        release.set()


@pytest.mark.cross_browser("firefox", "safari-b", "webkit")
def test_back_and_forward_cross_origins_with_receipts(agent, a, b):
    first, second = a.page("<title>One</title>"), b.page("<title>Two</title>")
    tab = agent.open(first)
    on_b = tab.call("navigate", url=second).json["receipt"]
    # Safari has no status for a page from the back-forward cache.
    back, forward = ({"status": 200, **tab.call(tool).json} for tool in ("go_back", "go_forward"))
    assert back == {"title": "One", "url": first, "receipt": tab.receipt, "status": 200}
    assert forward == {"title": "Two", "url": second, "receipt": on_b, "status": 200}
    assert "no page to go forward to" in tab.fails("go_forward").text


@pytest.mark.not_in_webkit("the stand-in lacks tabs.goBack")
@pytest.mark.parametrize("fault", ["stopped server", "certificate"])
@pytest.mark.cross_browser("firefox", "safari-b")
def test_back_from_an_error_page_leads_to_the_page_before(visit, a, browser, dead_url, self_signed, fault):
    before = a.page(f"<a href={dead_url if fault == 'stopped server' else self_signed.origin}>On</a>")
    tab = visit("<title>First</title>")
    tab.call("navigate", url=before)
    assert "failed" in tab.call("click", text="On").notes
    tab.call("get_receipt")
    back = tab.call("go_back")
    assert back.json["url"] == before
    if browser.build == "safari":  # Chromium, which runs that build here, refuses its `tabs.goBack`.
        assert "loaded anew" in back.notes
    else:
        assert tab.call("go_back").json["title"] == "First"


def test_back_within_a_document(agent, a):
    url = a.page("")
    tab = agent.open(url)
    tab.js("history.pushState({}, '', '/pushed')")
    assert tab.call("go_back").json["url"] == url


@pytest.mark.cross_browser("firefox")
def test_a_new_tab_keeps_the_entries_that_its_page_pushed_as_it_loaded(agent, a):
    url = a.page("<script>history.pushState({}, '', '/pushed')</script>")
    assert agent.open(url).call("go_back").json["url"] == url


@pytest.mark.parametrize("hard", [False, True])
def test_reload(agent, a, hard):
    url = a.page("<title>Again</title><script>onbeforeunload = () => 'Stay'</script>")
    assert agent.open(url).call("reload", hard=hard).json == {"title": "Again", "url": url, "status": 200}
    assert (a.wait_for(url, 2).headers["Cache-Control"] == "no-cache") is hard


def test_navigate_opens_the_first_tab_of_a_session(new_agent, a):
    agent = new_agent()
    assert "no tabs opened yet" in agent.fails("evaluate", script="1").text
    assert "receipt" in agent.call("navigate", url=a.page("<title>First</title>")).json
    assert agent.js("document.title") == "First"
    agent.call("close_tab")
    assert "current tab was closed" in agent.fails("navigate", url=a.page("")).text
