"""Every state that a tab can be in, against every effect: the verdict, the advice, and the way out."""

import threading
from contextlib import closing, suppress
from dataclasses import dataclass

import pytest

from harness import eventually
from tabwarden.demo.site import Response, Site

RUNS = None
MOVED = "receipt is not valid for this origin"
UNKNOWN = "does not say where this tab is"
BLANK = "receipt is for a blank tab"
UNSCRIPTABLE = "can't be scripted"
CRASHED = "has crashed"
UNBINDABLE = "Cannot issue a receipt for this tab URL"
SILENT = "outcome unknown"

PDF = b"""%PDF-1.1
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj
trailer<</Root 1 0 R>>"""


class Scene:
    """A held tab on a site of its own, so that its fate is no other tab's."""

    def __init__(self, agent, browser, site, other):
        self.agent, self.browser, self.site, self.other = agent, browser, site, other
        self.cue = threading.Event()

    def open(self, html=""):
        url = self.site.page(html)
        self.tab = self.agent.open(url)
        [self.number] = [tab["id"] for tab in self.browser.tabs(url)]

    def open_then(self, script):
        """The page runs the script by itself, once the tab is held."""
        cue = self.site.route(lambda _: self.cue.wait(60) and Response())
        announce = "const request = new XMLHttpRequest(); request.open('GET', '/now', false); request.send()"
        self.open(f"<script>const ask = confirm; fetch('{cue}').then(() => {{ {announce}; {script} }})</script>")

    def give_cue(self):
        self.cue.set()
        self.site.wait_for("/now")

    def move(self, url):
        self.open()
        self.browser.send(self.number, url)


def here(scene):
    scene.open()


def moved(scene):
    scene.move(scene.other.page(""))


def sandboxed(scene):
    scene.move(scene.site.page("", headers={"Content-Security-Policy": "sandbox allow-scripts"}))


def opened_blank(scene):
    before = {tab["id"] for tab in scene.browser.tabs()}
    scene.tab = scene.agent.open()
    [scene.number] = {tab["id"] for tab in scene.browser.tabs()} - before


def opened_blank_without_url(scene):
    scene.browser.set_quirks(omitBlankUrl=True)
    opened_blank(scene)


def blanked(scene):
    scene.move("about:blank")


def blanked_without_url(scene):
    scene.browser.set_quirks(omitBlankUrl=True)
    blanked(scene)


def withheld(scene):
    scene.browser.set_quirks(withheld=[scene.other.origin])
    moved(scene)


def error_page(scene):
    scene.move(scene.site.route(Response(status=302, headers={"Location": "/loop"}), "/loop"))


def error_page_elsewhere(scene):
    scene.move(scene.other.route(Response(status=302, headers={"Location": "/loop"}), "/loop"))


def no_web_page(scene):
    scene.move("chrome://version/")


def pdf(scene):
    scene.move(scene.site.route(Response(PDF, headers={"Content-Type": "application/pdf"})))


def crashed(scene):
    scene.open()
    target = {"tabId": scene.number}
    with suppress(AssertionError):  # The extension may be attached already.
        scene.browser.api("debugger.attach", target, "1.3")
    scene.browser.do("setOff", "debugger.sendCommand", [target, "Page.crash"])
    eventually(lambda: scene.browser.api("tabs.get", scene.number)["status"] == "unloaded")


def discarded(scene):
    scene.open()
    replacement = scene.browser.api("tabs.discard", scene.number)
    scene.number = replacement["id"] if replacement else scene.number


def hung(scene):
    scene.open_then("for (;;);")
    scene.give_cue()


def in_dialog(scene):
    scene.open_then("ask.call(window, 'Sure?')")
    scene.browser.api("tabs.update", scene.number, {"active": True})
    scene.give_cue()


@dataclass
class Verdicts:
    """What each effect gets: RUNS, a part of its error, or where browsers differ a tuple of those."""

    page: object
    navigate: object
    rotate: object = RUNS


STATES = {
    here: Verdicts(RUNS, RUNS),
    moved: Verdicts(MOVED, MOVED),
    sandboxed: Verdicts(MOVED, MOVED),
    opened_blank: Verdicts(BLANK, RUNS),
    opened_blank_without_url: Verdicts(BLANK, RUNS),
    blanked: Verdicts((MOVED, UNKNOWN), (MOVED, UNKNOWN)),
    blanked_without_url: Verdicts(UNKNOWN, UNKNOWN),
    withheld: Verdicts(UNKNOWN, UNKNOWN),
    error_page: Verdicts(UNSCRIPTABLE, RUNS),
    error_page_elsewhere: Verdicts(MOVED, MOVED),
    no_web_page: Verdicts(MOVED, MOVED, UNBINDABLE),
    pdf: Verdicts((RUNS, UNSCRIPTABLE), RUNS),
    crashed: Verdicts(CRASHED, RUNS),
    discarded: Verdicts(UNSCRIPTABLE, RUNS),
    hung: Verdicts(SILENT, RUNS),
    in_dialog: Verdicts((SILENT, RUNS), RUNS),
}
CHROMIUM_ONLY = {
    crashed: "only its debugger crashes a page at will",
    no_web_page: "others let no extension open their own pages",
}


@pytest.fixture
def scene(agent, browser, b):
    with closing(Site("scene.localhost")) as site:
        scene = Scene(agent, browser, site, b)
        yield scene
        scene.cue.set()


def marked(state):
    marks = [pytest.mark.only("chromium", reason=CHROMIUM_ONLY[state])] if state in CHROMIUM_ONLY else []
    return pytest.param(state, marks=marks)


EVERY_STATE = [marked(state) for state in STATES]


def check(reply, expected):
    allowed = expected if isinstance(expected, tuple) else (expected,)
    if not reply.is_error:
        assert RUNS in allowed, reply.text
        return
    assert any(part and part in reply.text for part in allowed), reply.text
    assert reply.text.startswith("Tab safety:") or SILENT in reply.text
    assert "close_tab" in reply.advice


@pytest.mark.parametrize("state", EVERY_STATE)
@pytest.mark.cross_browser("firefox", "safari-b")
def test_reading_acting_and_listing_then_closing(scene, state):
    state(scene)
    expected = STATES[state].page
    patience = 500 if SILENT in (expected if isinstance(expected, tuple) else [expected]) else 30_000
    read = scene.tab.attempt("wait_for", selector="html", timeout=patience)
    check(read, expected)
    act = scene.tab.attempt("evaluate", script="1", timeout=patience)
    check(act, expected)
    [listed] = scene.agent.call("list_tabs").json
    assert ("receipt" in listed) is (STATES[state].navigate is RUNS)
    closing = act.advice.get("close_tab", {"receipt": scene.tab.receipt})
    assert scene.agent.call("close_tab", **closing).text == "Tab closed"
    eventually(lambda: scene.number not in [tab["id"] for tab in scene.browser.tabs()])


@pytest.mark.parametrize("state", EVERY_STATE)
def test_navigating_and_rotating_by_the_advice(scene, state, a):
    state(scene)
    verdicts, tab, out = STATES[state], scene.tab, a.page("<title>Out</title>")
    if verdicts.page in (UNSCRIPTABLE, CRASHED):
        reloaded = scene.agent.attempt("reload", **tab.fails("evaluate", script="1").advice["reload"])
        assert "did not load" in reloaded.text if state is error_page else tab.js("1") == 1
    if verdicts.navigate is RUNS:
        assert tab.call("get_receipt").json["receipt"] == tab.receipt
    else:
        check(refusal := tab.attempt("navigate", url=out), verdicts.navigate)
        assert not a.seen(out)
        if verdicts.rotate is not RUNS:
            assert "get_receipt" not in refusal.advice
            check(refusal := tab.attempt("get_receipt"), verdicts.rotate)
            assert scene.agent.call("close_tab", **refusal.advice["close_tab"]).text == "Tab closed"
            return
        tab = scene.agent.holding(scene.agent.call("get_receipt", **refusal.advice["get_receipt"]).json["receipt"])
    arrived = scene.agent.holding(tab.call("navigate", url=out).json["receipt"])
    assert arrived.js("document.title") == "Out"
    assert scene.tab.call("close_tab").text == "Tab closed"


@pytest.mark.only("chromium", "firefox", reason="Safari does not say which tabs sleep")
@pytest.mark.cross_browser("firefox")
@pytest.mark.parametrize("reloads", [2, pytest.param(18, marks=pytest.mark.stress)])
def test_the_reload_of_a_discarded_tab_waits_for_its_page(agent, browser, a, reloads):
    def answer(request):
        loads = len(a.seen(request.path))
        return Response(f"<title>{'Again' if loads > 1 else 'First'}</title>", headers={"Cache-Control": "no-store"})

    # Firefox's false events of a finished load come in time to mislead in only some reloads.
    for _ in range(reloads):
        tab = agent.open(url := a.route(answer))
        browser.api("tabs.discard", browser.tabs(url)[0]["id"])
        tab.fails("evaluate", script="1")
        reloaded = tab.call("reload").json
        assert (reloaded["title"], reloaded["url"]) == ("Again", url)
        agent.close_tabs()


def test_a_tab_on_a_site_that_policy_denies(scene, new_agent, home, a):
    (home.cwd / "states.toml").write_text(f'default = "allow"\ndeny = ["{scene.site.origin}"]')
    bound = new_agent("--policy", "states.toml")
    scene.open()
    for tool in "read_page", "evaluate", "get_receipt":
        check(refusal := bound.attempt(tool, receipt=scene.tab.receipt, script="1"), "site policy denies")
    assert bound.call("close_tab", **refusal.advice["close_tab"]).text == "Tab closed"
    scene.open()
    assert bound.call("navigate", receipt=scene.tab.receipt, url=a.page("<title>Out</title>")).json["title"] == "Out"
    assert bound.call("close_tab").text == "Tab closed"


def test_a_frame_that_has_moved_is_entered_again_only_after_a_listing(visit, agent, b, sibling):
    first, second = sibling.page(""), b.page("<script>fetch('/framed')</script>")
    tab = visit(f"<iframe src={first}></iframe>")
    frame = eventually(lambda: [f["frameId"] for f in tab.call("list_frames").json if f["url"] == first])[0]
    tab.attempt("evaluate", script=f"location = '{second}'", frame=frame)
    b.wait_for("/framed")
    refusal = eventually(lambda: (r := tab.fails("evaluate", script="1", frame=frame)).advice and r)
    assert refusal.text.startswith(f"Tab safety: the frame has left its origin, and is at {second}")
    agent.call("list_frames", **refusal.advice["list_frames"])
    assert tab.js("origin", frame=frame) == b.origin


def test_closing_waits_for_no_command(scene):
    hung(scene)
    stuck = [scene.tab.start("evaluate", script="1", timeout=100_000) for _ in range(3)]
    assert scene.tab.call("close_tab").text == "Tab closed"
    assert all(call.result(30).is_error for call in stuck)
