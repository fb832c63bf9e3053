"""A frame of another origin, from its stub to its content."""

import re
import threading

import pytest

from harness import eventually
from tabwarden.demo.site import Response

pytestmark = pytest.mark.not_in_webkit("the stand-in lacks frames")


def stubs(tab, **arguments):
    """The origin and the `frame` value of each stub, by its title."""
    found = re.findall(r'iframe "(\w+)" origin="(\S+)".* frame="(\S+)"', tab.call("snapshot", **arguments).text)
    return {title: (origin, frame) for title, origin, frame in found}


def loaded(tab):
    eventually(lambda: tab.js("document.readyState") == "complete")
    return tab


@pytest.fixture
def slow_page(b):
    """A page of B that is not answered until the event is set."""
    answer = threading.Event()
    yield b.route(lambda _: answer.wait(30) and Response("<p id=late>Late"), "/slow-frame"), answer
    answer.set()


@pytest.mark.only("chromium", "firefox", reason="Safari lets nothing into a sandboxed srcdoc frame")
@pytest.mark.cross_browser("firefox", "safari-b")
def test_each_stub_gives_a_value_that_enters_its_own_frame(visit, a, b, sibling):
    twin = b.page("<script>document.write(name)</script>")
    redirect = a.route(Response(status=302, headers={"Location": sibling.page("Redirected")}))
    own = a.page(f"<iframe title=Nested name=Nested src={twin}></iframe>")
    tab = loaded(
        visit(f"""<iframe title=First name=First src={twin}></iframe><iframe></iframe><iframe src={own}></iframe>
        <iframe title=Redirected src={redirect}></iframe><iframe title=Second name=Second src={twin}></iframe>
        <iframe title=Sandboxed sandbox=allow-scripts srcdoc=Sandboxed></iframe>
        <script>document.body.insertAdjacentHTML('afterbegin', '<iframe title=Added name=Added src={twin}>')
        </script>""")
    )
    found = stubs(tab)
    origins = {"Redirected": sibling.origin, "Sandboxed": "null"}
    titles = ["Added", "First", "Nested", "Redirected", "Second", "Sandboxed"]
    assert {title: origin for title, (origin, _) in found.items()} == {t: origins.get(t, b.origin) for t in titles}
    assert [tab.call("read_page", frame=found[title][1]).json["text"] for title in titles] == titles


def test_a_stub_in_a_shadow_root_or_in_a_foreign_frame_gives_a_value_too(visit, b, sibling):
    outer = b.page(f"<iframe title=Inner src={sibling.page('Inner')}></iframe>")
    tab = loaded(
        visit(f"""<div><template shadowrootmode=open><iframe title=Shadow src={b.page("Shadow")}></iframe></template>
        </div><iframe title=Outer src={outer}></iframe>""")
    )
    found = stubs(tab)
    assert tab.call("read_page", frame=found["Shadow"][1]).json["text"] == "Shadow"
    inner = stubs(tab, frame=found["Outer"][1])["Inner"][1]
    assert tab.call("read_page", frame=inner).json["text"] == "Inner"


def test_the_value_holds_within_the_origin_that_the_stub_showed_and_nowhere_else(visit, b, sibling):
    tab = loaded(visit(f"<iframe title=Pay src={b.page('One')}></iframe><iframe src={b.page('Other')}></iframe>"))
    frame = stubs(tab)["Pay"][1]
    go = "await new Promise((done) => Object.assign(document.querySelector('iframe'), {onload: done, src: '%s'})); 0"
    tab.js(go % b.page("Two"))
    assert tab.call("read_page", frame=frame).json["text"] == "Two"
    tab.js(go % sibling.page("<button onclick=\"fetch('/pressed')\">Elsewhere</button>"))
    tab.call("list_frames")  # Seeing where it is now gives the old value no new meaning.
    for tool, arguments in {"read_page": {}, "click": {"selector": "button"}, "wait_for": {"text": "Else"}}.items():
        assert tab.fails(tool, frame=frame, **arguments).text.startswith("Tab safety:"), tool
    assert not sibling.seen("/pressed")
    assert stubs(tab)["Pay"][0] == sibling.origin


@pytest.mark.parametrize("named_by", ["url", "stub"])
def test_wait_for_waits_for_a_frame_that_is_still_loading(visit, b, slow_page, named_by):
    url, answer = slow_page
    tab = visit(f"<iframe title=Slow src={url}></iframe>")
    b.wait_for(url)
    frame = "slow-frame" if named_by == "url" else stubs(tab)["Slow"][1]
    assert tab.fails("wait_for", selector="#late", frame=frame, timeout=200).text.startswith("TIMEOUT after 200ms")
    threading.Timer(0.3, answer.set).start()
    assert tab.call("wait_for", selector="#late", frame=frame).text == "Found: #late"


def test_wait_for_waits_for_a_frame_that_the_page_has_yet_to_add(visit, b):
    tab = visit("<body>")
    tab.js(f"void setTimeout(() => (document.body.innerHTML = '<iframe src={b.page('Here', '/added-frame')}>'), 200)")
    assert tab.call("wait_for", text="Here", frame="added-frame").text == "Found text: Here"


def test_text_says_which_frames_it_leaves_out(visit, b):
    tab = loaded(visit(f"<iframe src={b.page('Inside')}></iframe><iframe hidden src={b.page('Tracker')}></iframe>"))
    for format in ("text", "markdown"):
        [frame] = re.findall(r'frame: "(\S+)"', tab.call("read_page", format=format).notes)
        assert tab.call("read_page", frame=frame).json["text"] == "Inside"
