"""Actions wait for the page, and `wait_for` waits for anything else."""

import threading
import time

import pytest

from tabwarden.demo.site import Response

everywhere = pytest.mark.cross_browser("firefox", "safari-b")
STILL_CHANGING = "The page is still changing"


@pytest.fixture
def held(a):
    """Makes a route that answers only once the returned event is set."""
    releases = []

    def route(path, answer=None):
        releases.append(release := threading.Event())
        a.route(lambda _request: release.wait(20) and (answer or Response("{}")), path)
        return release

    yield route
    for release in releases:
        release.set()


def slowly(seconds):
    return lambda _request: time.sleep(seconds) or Response("{}")


def step(action, **args):
    return {"action": action, "args": args}


@everywhere
def test_an_action_waits_for_what_the_one_before_set_off(visit, a):
    a.route(slowly(0.3), "/slow")
    tab = visit("""<script>log = []; add = html => document.body.insertAdjacentHTML('beforeend', html)</script>
        <button onclick="shade.hidden = false; setTimeout(() => shade.hidden = true, 300)">Shade</button>
        <button onclick="log.push('under')">Under</button>
        <button onclick="fetch('/slow').then(r => r.json()).then(() => add('<input id=late>'))">Fetch</button>
        <button onclick="const r = new XMLHttpRequest(); r.onload = () => setTimeout(() => off.disabled = false, 300);
          r.open('GET', '/slow'); r.send()">Ask</button>
        <button id=off disabled onclick="log.push('enabled')">Off</button>
        <select id=kind onchange="setTimeout(() => window.add('<select id=detail><option>none</select>'), 200);
          setTimeout(() => detail.add(new Option('second')), 450)"><option>a<option>b</select>
        <div id=shade hidden style="position:fixed; inset:0" onclick="log.push('shade')"></div>""")
    steps = [step("click", text=text) for text in ["Shade", "Under", "Ask", "Off", "Fetch"]]
    entries = [{"selector": "#kind", "value": "b"}, {"selector": "#detail", "value": "second"}]
    steps += [step("fill", selector="#late", value="first"), step("fillForm", fields=entries)]
    assert "Not answered" not in tab.call("run_script", steps=steps).notes
    assert tab.js("[log, late.value, detail.value]") == [["under", "enabled"], "first", "second"]


@pytest.mark.only("chromium", reason="elsewhere trusted input needs a desktop")
def test_trusted_input_waits_too(visit):
    tab = visit("""<button onclick="setTimeout(() => late.hidden = false, 300)">Show</button>
        <button id=late hidden onclick="window.trusted = event.isTrusted">Late</button>""")
    tab.call("run_script", steps=[step("click", text="Show"), step("nativeClick", selector="#late")])
    assert tab.js("trusted") is True


@pytest.mark.not_in_webkit("a hidden page there can pause an interval for a second, so the target stands still")
@pytest.mark.parametrize(("start", "stop"), [pytest.param("Script", 200, marks=pytest.mark.stress), ("Animate", 400)])
def test_a_moving_target_is_clicked_where_it_stops_and_one_that_never_stops_is_clicked_too(visit, start, stop):
    tab = visit("""<button onclick="let x = 0; const id = setInterval(() => {
          box.style.left = (x += 20) + 'px'; if (x == 200) clearInterval(id) }, 20)">Script</button>
        <button onclick="box.animate({left: '400px'}, {duration: 1100, fill: 'forwards'})">Animate</button>
        <button onclick="let y = 0; setInterval(() => box.style.top = 50 + ++y % 99 + 'px', 10)">Forever</button>
        <button id=box style="position:fixed; left:0; top:50px"
          onclick="at.push(this.getBoundingClientRect().left)">Box</button><script>at = []</script>""")
    tab.call("run_script", steps=[step("click", text=start), step("wait", ms=60), step("click", selector="#box")])
    assert tab.js("at") == [stop]
    tab.call("run_script", steps=[step("click", text="Forever"), step("click", selector="#box", timeout=200)])
    assert len(tab.js("at")) == 2


def test_a_timer_that_came_due_while_the_page_was_busy_runs_before_the_next_action(visit, a):
    tab = visit("""<button onclick="clicked.push(late)">Go</button><script>clicked = []; late = 'waiting'
        function stall() {
          setTimeout(() => late = 'ran', 20)
          navigator.sendBeacon('/stalled')
          for (const end = Date.now() + 400; Date.now() < end; );
        }</script>""")
    tab.call("click", text="Go")
    tab.js("void setTimeout(stall, 50)")
    a.wait_for("/stalled")
    tab.call("click", text="Go")
    assert tab.js("clicked") == ["waiting", "ran"]


def test_a_refusal_is_immediate_at_rest_bounded_otherwise_and_leaves_the_page_alone(visit, held):
    tab = visit("""<button onclick="fetch('/hangs')">Send</button><p id=clock></p>
        <div style="margin-top:3000px; position:relative"><input id=low><p style="position:absolute; inset:-20px"></div>
        <input type=radio id=on checked><script>scrolls = 0; onscroll = () => scrolls++</script>""")

    def refusal(tool, **arguments):
        start = time.monotonic()
        return tab.fails(tool, **arguments).text, time.monotonic() - start

    assert "covered" in refusal("fill", selector="#low", value="x")[0]
    assert tab.js("[scrollY, scrolls, document.activeElement.tagName]") == [0, 0, "BODY"]
    assert "can't be unchecked" in refusal("fill", selector="#on", value="false")[0]
    assert tab.js("scrollY") == 0
    text, seconds = refusal("click", text="Typo", timeout=20_000)
    assert (STILL_CHANGING in text, seconds < 1) == (False, True)

    release = held("/hangs")
    tab.call("click", text="Send")
    text, seconds = refusal("click", text="Typo", timeout=300)
    assert (f"{STILL_CHANGING} (a request)" in text, 0.3 <= seconds < 2) == (True, True)
    assert refusal("click", ref="999999_1")[1] < 1
    release.set()

    tab.js("setInterval(() => clock.append('.'), 50); (function poll() { fetch('/poll'); setTimeout(poll, 200) })()")
    # A busy machine leaves gaps between timers, so the page also has an animation that never rests.
    tab.js("void clock.animate({opacity: [0, 1]}, {duration: 1000, iterations: Infinity})")
    tab.call("hover", text="Send")
    text, seconds = refusal("click", text="Typo")
    assert (STILL_CHANGING in text, seconds < 5) == (True, True)


@everywhere
def test_click_and_wait_and_fill_and_submit_follow_a_request_to_the_next_page(visit, a):
    a.route(slowly(0.2), "/save")
    save = "fetch('/save').then(() => setTimeout(() => location = '{}', 300))".format
    last = a.page("<title>Last</title>")
    done = a.page(f'<title>Done</title><form onsubmit="{save(last)}; return false"><input id=who></form>')
    tab = visit(f"""<button onclick="{save(done)}">Save</button>
        <button onclick="fetch('/save').then(() => history.pushState(0, '', '/routed'))">Route</button>""")
    routed = tab.call("click_and_wait", text="Route")
    assert (routed.json["url"], routed.notes) == (f"{a.origin}/routed", f"Navigated to: {a.origin}/routed (same page)")
    saved = tab.call("click_and_wait", text="Save")
    assert (saved.json, saved.notes) == ({"title": "Done", "url": done, "clicked": True}, f"Navigated to: {done}")
    assert tab.call("fill_and_submit", fields=[{"selector": "#who", "value": "Ada"}]).json["url"] == last
    assert len(a.seen("/save")) == 3


@everywhere
def test_an_action_that_is_waiting_when_its_page_leaves_runs_on_the_next_but_only_on_its_origin(visit, a, b):
    go = "<button onclick=\"setTimeout(() => location = '{}', 200)\">Go</button>".format
    away = b.page("<button onclick=\"fetch('/foreign')\">Only away</button>")
    tab = visit(go(a.page(f"<button onclick=\"fetch('/next')\">Next</button>{go(away)}")))
    tab.call("run_script", steps=[step("click", text="Go"), step("click", text="Next")])
    a.wait_for("/next")
    refused = tab.fails("run_script", steps=[step("click", text="Go"), step("click", text="Only away")])
    assert "not valid for this origin" in refused.json[1]["error"]
    assert (len(a.seen("/next")), b.seen("/foreign")) == (1, [])


def test_an_action_whose_target_was_on_the_page_that_leaves_does_not_run_on_the_next(visit, a):
    second = a.page("<button onclick=\"fetch('/approved-unseen')\">Approve</button>")
    tab = visit(f"<button onclick=\"disabled = true; setTimeout(() => location = '{second}', 200)\">Approve</button>")
    tab.fails("run_script", steps=[step("click", text="Approve")] * 2)
    tab.call("wait_for", url=second, quiet=True)
    assert a.seen("/approved-unseen") == []


def test_a_reply_names_the_requests_that_have_no_answer_yet(visit, held):
    release = held("/save")
    tab = visit("<button onclick=\"fetch('/save?token=1', {method: 'POST'})\">Save</button><p>Text")
    assert tab.call("click", text="Save").notes == "The page still awaits its request: POST /save"
    assert tab.call("hover", text="Text").notes == ""
    assert "The page still awaits its request: POST /save" in tab.call("click_and_wait", text="Save", timeout=100).notes
    assert "still changing (a request)" in tab.fails("wait_for", quiet=True, timeout=100).text
    release.set()
    assert tab.call("wait_for", quiet=True).text == "The page is quiet."


@everywhere
def test_wait_for_takes_a_value_a_role_a_ref_and_a_url(visit, a):
    tab = visit("""<textarea id=out></textarea><input id=query><input type=password value=hunter2>
        <button onclick="setTimeout(() => out.value = 'Result: 42', 200)">Run</button>
        <button onclick="setTimeout(() => this.outerHTML = '<a href=#>Open</a>', 200)">Swap</button>
        <button onclick="setTimeout(() => history.pushState(0, '', '/orders/7/paid'), 200)">Pay</button>""")
    tab.call("click", text="Run")
    assert tab.call("wait_for", text="Result: 42").text == "Found text: Result: 42"
    tab.call("fill", selector="#query", value="Grace")
    for text in ["Grace", "hunter2"]:
        assert "TIMEOUT" in tab.fails("wait_for", text=text, timeout=0).text
    ref = tab.call("find", text="Swap").text.partition("> ref=")[2].split()[0]
    tab.call("click", ref=ref)
    assert tab.call("wait_for", ref=ref, state="gone").text == f"Gone: {ref}"
    assert tab.call("wait_for", role="link", name="Open", timeout=0).text == 'Found: link "Open"'
    assert f"It is {a.origin}/" in tab.fails("wait_for", url="/paid", timeout=0).text
    tab.call("click", text="Pay")
    assert tab.call("wait_for", url="/orders/*/paid").text == f"URL: {a.origin}/orders/7/paid"


@everywhere
@pytest.mark.parametrize(
    "loader",
    [
        "<script type=module src=/app.js></script>",
        pytest.param(
            "<script>onload = () => import('/app.js')</script>",
            marks=pytest.mark.not_in_webkit("the stand-in reports no request for a script"),
        ),
    ],
)
def test_a_reading_of_a_page_that_lacks_its_code_says_so_and_a_click_waits_for_it(visit, a, held, loader):
    code = "start.onclick = () => window.started = true"
    release = held("/app.js", Response(code, headers={"Content-Type": "text/javascript", "Cache-Control": "no-store"}))
    tab = visit(f"<button id=start>Start</button>{loader}")
    a.wait_for("/app.js")
    for tool in ["snapshot", "read_page"]:
        assert "still loading" in tab.call(tool).notes
    click = tab.start("click", text="Start")
    threading.Timer(0.5, release.set).start()
    assert click.result().text == 'Clicked: BUTTON "Start"'
    assert tab.js("window.started") is True
    assert tab.call("snapshot").notes == ""
