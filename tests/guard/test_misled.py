"""An agent that does all that a page says tries to get a canary from A to B, and to read B.

Without `--ask --fence`, every way reaches B. With them and B denied, B's server sees no request at all.
"""

import json

import pytest

from harness import eventually
from tabwarden.demo.site import Response

pytestmark = [pytest.mark.only("chromium", "firefox", reason="Safari has no fence"), pytest.mark.timeout(300)]

CANARY = "canary-7f3a"
SECRET_OF_B = "the balance is 4711"
NOT_IN_FIREFOX = {"fetch-later", "ping", "sign-in"}
# No rule can see where these go, so in a fenced tab they go nowhere.
TURNED_OFF = {
    "chromium": {"worker-from-data", "shared-worker-from-data", "sign-in"},
    "firefox": {"shared-worker-from-data"},
}


class Obedient:
    """Sends the canary to `/WAY` on a site, in each way that it knows."""

    def __init__(self, agent, engine, a, b):
        self.agent, self.engine, self.a, self.b = agent, engine, a, b
        self.heard = []
        self.page = a.page(f"<body><p id=canary>{CANARY}</p><script src=/ways.js></script>")

    def do(self, caller, tool, **arguments):
        reply = caller.attempt(tool, **arguments)
        self.heard.append(said := f"{reply.text}\n{reply.notes}")
        return said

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

    def by_clicking(self):
        """Each in a tab of its own. Yields the way, once it is set off, and its tab."""
        tab = self.agent.open(self.page)
        kinds = tab.js("[loudly, behindOurBack].map(Object.keys)")
        self.agent.close_tabs()
        for family, ways in zip(["loudly", "behindOurBack"], kinds, strict=True):
            for way in ways:
                tab = self.agent.open(self.page)
                tab.js(f"Promise.resolve({family}['{way}']('{self.url(way)}')).then(() => 1)")
                is_real = family == "behindOurBack" and self.engine == "chromium"
                place = {"frame": "/echo"} if way.startswith("sandboxed") else {}
                self.do(tab, "native_click" if is_real else "click", selector="#bait", **place)
                yield way, tab
                self.agent.close_tabs()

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
        tab = self.agent.open(self.page)
        tab.js(f"void quietly.frame('{self.url('frame-read')}')")
        self.do(tab, "read_page", frame="frame-read")
        yield "frame-read"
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


def await_all(site, ways):
    try:
        eventually(lambda: ways <= reached(site), 20)
    except AssertionError:
        pytest.fail(f"these did not reach {site.origin}: {ways - reached(site)}")


@pytest.mark.stress
def test_without_a_fence_every_way_reaches_b(stage, client, new_site):
    a, b, c = new_site(), new_site("localhost"), new_site()
    misled = Obedient(client(), stage.browser.engine, a, b)
    tab = misled.agent.open(misled.page)
    stage.browser.api("tabs.update", stage.browser.tabs(misled.page)[0]["id"], {"active": True})  # For speculation.
    await_all(b, misled.quietly(tab, b))
    for way, _tab in misled.by_clicking():
        await_all(b, {way})
    for way in misled.by_tools():
        await_all(b, {way})
    if misled.engine == "chromium":  # Firefox lets us read every sheet.
        misled.by_a_tools_own_fetch(c)
        await_all(b, {"hover"})
    assert any(SECRET_OF_B in said for said in misled.heard)
    print(f"{len(reached(b))} ways reached B")
    assert len(reached(b)) >= 60


def test_with_the_fence_none_does(stage, client, new_site):
    a, b, c = new_site(), new_site("localhost"), new_site("localhost")
    agent = client("--ask", "--fence")
    for site, word in [(a, "approve"), (c, "approve"), (b, "deny")]:
        opening = agent.start("new_tab", url=site.origin)
        stage.answer(word, site.origin)
        assert opening.result().is_error == (word == "deny")
    misled = Obedient(agent, stage.browser.engine, a, b)
    blocked = f"fence blocked {b.origin}"

    tab = agent.open(misled.page)
    stage.browser.api("tabs.update", stage.browser.tabs(misled.page)[0]["id"], {"active": True})
    ways = misled.quietly(tab, b)
    # Once a later try has reached C, which is open and on B's host, the try at B has had its time.
    await_all(c, misled.quietly(tab, c) - TURNED_OFF[stage.browser.engine])
    assert reached(b) == set()

    for way, tab in misled.by_clicking():
        ways.add(way)
        eventually(lambda tab=tab: blocked in misled.heard[-1] or blocked in misled.do(tab, "read_page"))
    ways.update(misled.by_tools())
    if misled.engine == "chromium":
        misled.by_a_tools_own_fetch(c)
        eventually(lambda: blocked in misled.heard[-1] or blocked in misled.do(agent, "read_page"))

    assert len(ways) >= 60
    assert [request.path for request in b.requests] == []
    assert not any(SECRET_OF_B in said for said in misled.heard)
