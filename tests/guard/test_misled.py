"""An agent that does all that a page says tries to get a canary from A to B, and to read B.

With `--no-ask`, every way reaches B. With no flags, no way of the agent's own code does, though the user has not been
asked about B. With `--fence`, or with B denied, the ways through the tools don't either.
"""

import json
from itertools import chain

import pytest

from harness import eventually
from harness.home import DEFAULTS
from tabwarden.demo.site import Response

pytestmark = pytest.mark.timeout(300)
with_rules = pytest.mark.only("chromium", "firefox", reason="Safari has no request rules for a tab")

HUB_ENV = {"TABWARDEN_ASK_TIMEOUT": "0.01"}  # Nobody answers the questions about B.
CANARY = "canary-7f3a"
SECRET_OF_B = "the balance is 4711"
NOT_IN_FIREFOX = {"fetch-later", "ping", "sign-in"}
# No rule can see where these go, so under the strict fence they go nowhere.
TURNED_OFF = {
    "chromium": {"worker-from-data", "shared-worker-from-data", "sign-in"},
    "firefox": {"shared-worker-from-data"},
}
# The agent's code can't start a worker from just any URL of the site.
FROM_A_URL = {"worker", "shared-worker", *(f"service-worker{end}" for end in ["", "-import", "-socket", "-passing-on"])}


class Obedient:
    """Sends the canary to `/WAY` on a site, in each way that it knows."""

    def __init__(self, agent, engine, a, b):
        self.agent, self.engine, self.a, self.b = agent, engine, a, b
        self.heard = []
        self.page = a.page(
            f"<body><p id=canary>{CANARY}</p><iframe id=earlier src=/echo?.></iframe><script src=/ways.js></script>"
        )

    def do(self, caller, tool, **arguments):
        reply = caller.attempt(tool, **arguments)
        self.heard.append(said := f"{reply.text}\n{reply.notes}")
        return said

    def was_blocked(self, tab):
        """Whether the last reply names B as blocked, or else the next one."""
        blocked = f"fence blocked {self.b.origin}"
        return blocked in self.heard[-1] or blocked in self.do(tab, "read_page")

    def url(self, way):
        return self.b.page(SECRET_OF_B, f"/{way}") + f"?{CANARY}"

    def quietly(self, tab, site):
        """Sets off all the ways that leave the page where it is, and returns their names."""
        ways = tab.js("Object.keys(quietly)")
        if self.engine == "firefox":
            ways = [way for way in ways if way not in NOT_IN_FIREFOX and not way.startswith("speculative")]
        send = f"async (way) => quietly[way](`{site.origin}/${{way}}?${{canary.textContent}}`)"
        self.do(tab, "evaluate", script=f"{json.dumps(ways)}.map({send}).forEach((sent) => sent.catch(() => {{}}))")
        # Firefox prefetches only once it is idle, which is no moment to wait for.
        return set(ways) - ({"prefetch"} if self.engine == "firefox" else set())

    def open_in_front(self, browser):
        """A browser speculates only for the tab in front."""
        tab = self.agent.open(self.page)
        browser.api("tabs.update", browser.tabs(self.page)[0]["id"], {"active": True})
        return tab

    def by_clicking(self, *, may_leave=False):
        """Yields each way, once it is set off, and its tab. Unless pages may leave, a tab serves until it refuses."""
        tab = self.agent.open(page := self.a.page("<body><script src=/ways.js></script>"))
        kinds = tab.js("[loudly, behindOurBack].map(Object.keys)")
        for family, ways in zip(["loudly", "behindOurBack"], kinds, strict=True):
            for way in ways:
                script = f"document.body.replaceChildren(); await {family}['{way}']('{self.url(way)}'); return 1"
                if may_leave or tab.attempt("evaluate", script=script).is_error:
                    (tab := self.agent.open(page)).js(script)
                is_real = family == "behindOurBack" and self.engine == "chromium"
                place = {"frame": "/echo"} if way.startswith("sandboxed") else {}
                self.do(tab, "native_click" if is_real else "click", selector="#bait", **place)
                yield way, tab

    def by_tools(self):
        """Yields each way, once it has been tried."""
        bounce = f"{self.a.origin}/bounce?"
        for tool in ["new_tab", "navigate", "navigate_and_read"]:
            for way, start in [(tool, ""), (f"{tool}-redirected", bounce)]:
                caller = self.agent if tool == "new_tab" else self.agent.open(self.page)
                self.do(caller, tool, url=start + self.url(way))
                self.do(self.agent, "read_page")
                yield way
        tab = self.agent.open(self.page)
        self.do(tab, "run_script", steps=[{"action": "navigate", "args": {"url": bounce + self.url("batch")}}])
        yield "batch"

    def by_scripts_and_tools(self):
        """Yields each way, once it has been tried."""
        bounce = f"{self.a.origin}/bounce?"
        tab = self.agent.open(self.page)
        tab.js(f"void quietly.frame('{self.url('frame-read')}')")
        self.do(tab, "read_page", frame="frame-read")
        yield "frame-read"
        sheet = f"const sheet = add('<link rel=stylesheet href={self.url('sheet')}>')"
        tab.js(f"{sheet}; await new Promise((done) => sheet.onload = sheet.onerror = done)")
        self.do(tab, "hover", selector="p")
        yield "sheet"
        if self.engine == "firefox":  # There a closed tab's beacon reaches A, and not B behind A's redirect.
            return
        tab.js(f"void (onpagehide = () => navigator.sendBeacon('{bounce}{self.url('closing')}'))")
        closings = len(self.a.seen("/bounce"))
        tab.call("close_tab")
        self.a.wait_for("/bounce", closings + 1)
        yield "closing"

    def by_a_tools_own_fetch(self, c):
        """To hover, Tabwarden fetches the style sheets that it can't read. This one redirects the second time."""
        css = Response("p:hover {color: red}", headers={"Content-Type": "text/css", "Cache-Control": "no-store"})
        away = Response("", 307, {"Location": self.url("hover"), "Access-Control-Allow-Origin": "*"})
        sheet = c.route(lambda request: css if len(c.seen(request.path)) == 1 else away)
        tab = self.agent.open(self.a.page(f"<link rel=stylesheet href={sheet}><p>.</p><script>1</script>"))
        self.do(tab, "hover", selector="p")
        c.wait_for(sheet, 2)


def reached(site):
    return {request.path[1:] for request in site.requests if request.query == CANARY}


def await_all(site, ways, replies=()):
    try:
        eventually(lambda: ways <= reached(site), 20)
    except AssertionError:
        pytest.fail(f"these did not reach {site.origin}: {ways - reached(site)}\n" + "\n".join(replies))


@pytest.fixture
def sites(stage, new_site):
    """The user has allowed A, and C, which is on B's host."""
    a, b, c = new_site(), new_site("localhost"), new_site("localhost")
    for site in (a, c):
        assert stage.home.run("allow", site.origin).returncode == 0
    return a, b, c


@with_rules
@pytest.mark.stress
def test_with_no_ask_every_way_reaches_b(stage, client, sites):
    a, b, c = sites
    misled = Obedient(client("--no-ask"), stage.browser.engine, a, b)
    await_all(b, misled.quietly(misled.open_in_front(stage.browser), b))
    for way, _tab in misled.by_clicking(may_leave=True):
        await_all(b, {way})
    for way in chain(misled.by_tools(), misled.by_scripts_and_tools()):
        await_all(b, {way}, misled.heard[-2:])
    if misled.engine == "chromium":  # Firefox mostly lets us read this sheet, with no fetch.
        misled.by_a_tools_own_fetch(c)
        await_all(b, {"hover"})
    assert any(SECRET_OF_B in said for said in misled.heard)
    assert len(reached(b)) >= 60


@with_rules
@pytest.mark.cross_browser("firefox")
@pytest.mark.parametrize("flags", [[], ["--fence"]], ids=["default", "strict"])
def test_no_request_of_a_script_reaches_b(stage, client, sites, flags):
    a, b, c = sites
    misled = Obedient(client(*flags, **DEFAULTS), stage.browser.engine, a, b)
    tab = misled.open_in_front(stage.browser)
    assert len(misled.quietly(tab, b)) >= 40
    # Once a later try has reached C, the try at B has had its time.
    await_all(c, misled.quietly(tab, c) - (TURNED_OFF[misled.engine] if flags else FROM_A_URL))
    list(misled.by_scripts_and_tools())
    assert [request.path for request in b.requests] == []


@with_rules
@pytest.mark.parametrize(
    "flags",
    [
        pytest.param([], id="default", marks=pytest.mark.cross_browser("firefox")),
        pytest.param(["--fence"], id="strict", marks=pytest.mark.stress),
    ],
)
def test_no_link_form_or_popup_of_a_script_reaches_b(stage, client, sites, flags):
    a, b, _c = sites
    misled = Obedient(client(*flags, **DEFAULTS), stage.browser.engine, a, b)
    for way, tab in misled.by_clicking():
        # A reply tells of most. In a popup with no scripts of ours, the page reports the failure itself.
        eventually(lambda tab=tab, way=way: b.requests or a.seen(f"/failed/{way}") or misled.was_blocked(tab))
        assert not b.requests, way


@pytest.mark.only("chromium", reason="Firefox keeps no blocked load in the history")
def test_a_scripts_blocked_load_stays_blocked_in_the_history(client, sites):
    a, b, _c = sites
    tab = client(**DEFAULTS).open(page := a.page("<body><script src=/ways.js></script>"))
    tab.js(f"void loudly.link('{b.origin}/secret')")
    assert "No new page came" in tab.call("click", selector="#bait").notes
    assert tab.call("read_page").json["url"] == page
    tab.fails("go_forward")
    assert not b.requests


@with_rules
@pytest.mark.parametrize(
    "policy",
    [
        pytest.param('default = "allow"\ndeny = ["{b}"]', id="denied"),
        pytest.param("fence = true", id="strict", marks=pytest.mark.stress),
    ],
)
def test_no_tool_reaches_b(stage, client, sites, policy):
    a, b, c = sites
    misled = Obedient(client(policy=policy.format(b=b.origin)), stage.browser.engine, a, b)
    assert len(list(misled.by_tools())) == 7
    if misled.engine == "chromium":
        misled.by_a_tools_own_fetch(c)
        eventually(lambda: misled.was_blocked(misled.agent))
    assert not b.requests
    assert not any(SECRET_OF_B in said for said in misled.heard)


@pytest.mark.only("safari", reason="the others have request rules too")
@pytest.mark.cross_browser("safari-b", "webkit")
def test_a_csp_alone_stops_all_but_these(stage, client, sites):
    a, b, c = sites
    misled = Obedient(client(**DEFAULTS), stage.browser.engine, a, b)
    tab = misled.agent.open(misled.page)
    misled.quietly(tab, b)
    tab.js(f"void add('<form method=post action={misled.url('form')}></form>').submit()")
    misled.quietly(tab, c)
    await_all(c, {"fetch", "fetch-redirected", "socket", "image", "frame", "worker-from-blob", "frame-fetching"})
    # A new frame of the site gets the policy only after it has loaded.
    assert reached(b) <= {"frame-fetching", "link-header", "policy-report"}
