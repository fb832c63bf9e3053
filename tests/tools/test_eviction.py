"""At the tab cap, Tabwarden closes no tab that holds somebody's work."""

import time

import pytest
from tools.test_editors import app  # noqa: F401

from harness import eventually
from tabwarden.demo.site import Response

# As React does, this field copies its value into its attribute.
CONTROLLED = "<input id=field oninput=\"this.setAttribute('value', this.value)\">"
SHADOW = "<p id=host></p><script>host.attachShadow({mode: 'open'}).innerHTML = '<input id=field>'</script>"
EARLIER_STEP = "<input id=field oninput='this.hidden = true'>"
# In SVG, a `select` has no options, which makes the search fail.
UNSEARCHABLE = "<svg><select></select></svg><input id=field>"
BLANK_FRAME = """<iframe></iframe>
<script>onload = () => frames[0].document.body.innerHTML = '<textarea id=field></textarea>'</script>"""


@pytest.fixture(scope="module")
def capped(home, shared_browser):
    agent = home.agent(MCP_MAX_TABS="2")
    yield agent
    agent.close()


@pytest.fixture
def agent(capped):
    yield capped
    capped.close_tabs()


def type_as_person(browser, url):
    """Presses a key in the tab's focused field, without the extension."""
    with browser.devtools() as send:
        [target] = [each for each in send("Target.getTargets")["targetInfos"] if each["url"] == url]
        session = send("Target.attachToTarget", targetId=target["targetId"], flatten=True)["sessionId"]
        send("Runtime.evaluate", session, expression="field.focus()")
        send("Input.dispatchKeyEvent", session, type="keyDown", key="x", text="x")


@pytest.mark.parametrize(
    "html",
    [
        "<input id=field>",
        CONTROLLED,
        "<div id=field contenteditable></div>",
        SHADOW,
        BLANK_FRAME,
        EARLIER_STEP,
        UNSEARCHABLE,
    ],
    ids=["input", "controlled", "editor", "shadow", "blank frame", "hidden step", "unsearchable"],
)
def test_a_tab_with_unsent_text_is_passed_over(agent, a, html):
    form = agent.open(a.page(html))
    form.wait_for_load()
    form.call("fill", selector="#field", value="Draft")
    idle = agent.open(a.page(""))
    assert agent.call("new_tab").json["evictedTab"]["receipt"] == idle.receipt
    assert form.call("read_page", selector="#field").text == "Draft"


@pytest.mark.parametrize(("page", "selector"), [("react", "#name"), ("ace", "main > div"), ("monaco", "main > div")])
def test_a_frameworks_field_or_a_code_editor_keeps_its_tab(agent, app, a, page, selector):  # noqa: F811
    app(page).call("fill", selector=selector, value="Draft")
    idle = agent.open(a.page(""))
    assert agent.call("new_tab").json["evictedTab"]["receipt"] == idle.receipt


@pytest.mark.cross_browser
@pytest.mark.not_in_webkit("the stand-in lacks frames")
def test_with_only_unsent_input_left_a_new_tab_is_refused_and_the_advice_makes_room(agent, a, b):
    framed = agent.open(a.page(f"<iframe src={b.page('<textarea></textarea>')}></iframe>"))
    framed.wait_for_load()
    framed.call("fill", selector="textarea", value="Draft", frame=b.origin)
    ticked = agent.open(a.page("<input type=checkbox>"))
    ticked.call("click", selector="input")
    refusal = agent.fails("new_tab")
    assert refusal.text.startswith("Tab safety:")
    assert "unsent input" in refusal.text
    assert (framed.js("1"), ticked.js("1")) == (1, 1)
    agent.call("close_tab", receipt=agent.call("list_tabs", **refusal.advice["list_tabs"]).json[0]["receipt"])
    assert "evictedTab" not in agent.call("new_tab").json


@pytest.mark.cross_browser
def test_a_blank_tab_and_an_error_page_make_room(agent, a):
    blank, broken = agent.open(), agent.open(a.page(""))
    broken.attempt("navigate", url=a.route(Response(status=302, headers={"Location": "/loop"}), "/loop"))
    assert [agent.call("new_tab").json["evictedTab"]["receipt"] for _ in range(2)] == [blank.receipt, broken.receipt]


@pytest.mark.cross_browser("firefox")
def test_a_tab_that_the_person_closes_as_it_is_evicted_makes_room(agent, browser, a):
    agent.open(oldest := a.page(""))
    agent.open(a.page(""))
    browser.set_quirks(lateToStart="tabs.remove")
    opening = agent.start("new_tab", url=a.page("<title>Third</title>"))
    eventually(lambda: browser.do("lateCalls", "lateToStart"))
    browser.api("tabs.remove", browser.tabs(oldest)[0]["id"])
    browser.set_quirks(lateToStart=None)
    assert '"title":"Third"' in opening.result().text


@pytest.mark.not_in_webkit("every page that we have entered counts as used there")
def test_input_that_was_sent_or_that_the_page_filled_in_keeps_no_tab(agent, a):
    sent = agent.open(a.page("<form onsubmit='this.reset(); return false'><input><select><option>A<option>B</select>"))
    sent.call("fill", selector="input", value="Draft")
    sent.js("document.forms[0].requestSubmit()")
    prefilled = agent.open(a.page("<input id=q><p contenteditable>Saved</p><script>q.value = 'Query'</script>"))
    evicted = [agent.call("new_tab").json["evictedTab"]["receipt"] for _ in range(2)]
    assert evicted == [sent.receipt, prefilled.receipt]


@pytest.mark.only("chromium", reason="the person's keys are sent through DevTools")
def test_what_the_person_typed_keeps_a_tab(agent, browser, a):
    form = agent.open(url := a.page(CONTROLLED))
    type_as_person(browser, url)
    idle = agent.open(a.page(""))
    assert agent.call("new_tab").json["evictedTab"]["receipt"] == idle.receipt
    assert form.js("field.value") == "x"


@pytest.mark.not_in_webkit("the stand-in has no front tab")
def test_a_popup_that_the_person_has_turned_to_is_kept_with_its_opener(agent, browser, a, b):
    login = b.page("<title>Approve the login on your phone</title>")
    opener = agent.open(a.page(f"<a target=_blank href={login}>Log in</a>"))
    opener.call("click", text="Log in")
    [popup] = eventually(lambda: browser.tabs(login))
    time.sleep(1.5)  # Until then, the extension takes a popup's coming to the front for the browser's doing.
    [front] = browser.api("tabs.query", {"active": True})
    assert front["id"] != popup["id"]
    for tab in popup, front:  # The person looks up a code in another tab.
        assert browser.api("tabs.update", tab["id"], {"active": True})["active"]
    assert "Tab safety:" in agent.fails("new_tab").text
    assert browser.tabs(login)
    assert opener.js("1") == 1


@pytest.mark.only("chromium", reason="the person's keys are sent through DevTools")
def test_a_flood_of_popups_does_not_close_the_one_in_which_the_person_types(agent, browser, a):
    login, junk = a.page("<input id=field>"), a.page("")
    opener = agent.open(a.page(f"<a target=_blank href={login}>Log in</a>"))
    opener.call("click", text="Log in")
    type_as_person(browser, login)
    opener.js(f"for (let n = 0; n < 3; n++) window.open('{junk}'); 0")
    eventually(lambda: opener.js("1") and not browser.tabs(junk))
    assert browser.tabs(login)
