import io
import threading
from base64 import b64decode

import pytest
from PIL import Image
from pypdf import PdfReader

from harness import eventually
from tabwarden.demo.site import Response

COLOURS = {"red": (255, 0, 0), "blue": (0, 0, 255), "lime": (0, 255, 0), "yellow": (255, 255, 0)}
TALL = """<body style="margin:0">
<header style="position:fixed;top:0;width:100%;height:40px;background:yellow"></header>
<div style="height:900px;background:red"></div><div id=middle style="height:1000px;width:300px;background:lime"></div>
<div style="height:100px;background:blue;overflow:auto" id=scroller>
<div style="height:500px"></div><div id=small style="width:80px;height:50px;background:lime"></div></div>
<p id=hidden hidden>"""
NOISE = """<body style="margin:0"><canvas width=1400 height=1700 style="display:block"></canvas><script>
const sheet = document.querySelector("canvas").getContext("2d"), pixels = sheet.createImageData(1400, 1700);
for (let i = 0; i < pixels.data.length; i++) pixels.data[i] = i % 4 == 3 || Math.random() < 0.5 ? 255 : 0;
sheet.putImageData(pixels, 0, 0)</script>"""


def plain(colour):
    return f'<html style="background:{colour}">'


def picture(reply):
    assert (reply.content[0].type, reply.content[0].mime_type) == ("image", "image/jpeg")
    return Image.open(io.BytesIO(b64decode(reply.content[0].data)), formats=["JPEG"])


def colour(image, x=None, y=None):
    pixel = image.getpixel((image.width // 2 if x is None else x, image.height // 2 if y is None else y))
    near = (name for name, rgb in COLOURS.items() if all(abs(p - q) < 40 for p, q in zip(pixel, rgb, strict=True)))
    return next(near, pixel)


@pytest.fixture
def users_tab(browser, b):
    """A blue page in front."""
    url = b.page(plain("blue"))
    tab = browser.api("tabs.create", {"url": url, "active": True})
    eventually(lambda: browser.api("tabs.get", tab["id"])["status"] == "complete")
    yield tab
    browser.api("tabs.remove", tab["id"])


def front(browser, window):
    return browser.api("tabs.query", {"active": True, "windowId": window})[0]["id"]


def test_tabs_behind_the_users_show_their_own_pages_and_leave_it_in_front(users_tab, visit, browser):
    tabs = {name: visit(plain(name)) for name in ("red", "lime")}
    browser.do("activations")
    shots = [(name, tab.start("screenshot")) for name, tab in tabs.items() for _ in range(2)]
    assert [colour(picture(shot.result())) for _, shot in shots] == [name for name, _ in shots]
    assert front(browser, users_tab["windowId"]) == users_tab["id"]
    log = browser.do("activations")
    # Safari has no other way than to show the tab, and the user's comes back each time.
    assert log[1::2] == [users_tab["id"]] * 4 if browser.build == "safari" else log == []


@pytest.mark.only("chromium", reason="the feature is Chromium's")
def test_a_new_page_is_shown_when_the_browser_captures_new_surfaces(new_home, new_browser, a):
    home = new_home()
    new_browser(home, start=False).start("--enable-features=CDPScreenshotNewSurface")
    tab = home.agent().open(a.page(""))
    for name in [*COLOURS] * 3:
        tab.call("navigate", url=a.page(plain(name)))
        assert colour(picture(tab.call("screenshot"))) == name


def test_a_tall_page_is_shown_time_after_time(visit):
    tab = visit("<body style='margin: 0; height: 8000px; background: linear-gradient(red 50%, blue 50%)'>")
    for _ in range(6):
        page = picture(tab.call("screenshot", fullPage=True, maxWidth=300))
        assert [colour(page, y=y) for y in (5, page.height - 5)] == ["red", "blue"]


@pytest.mark.cross_browser("firefox", "safari-b")
def test_a_screenshot_shows_the_latest_change_at_the_width_asked_for(visit, new_agent, a):
    tab = visit(plain("red"))
    size = picture(tab.call("screenshot", maxWidth=5000)).size
    assert size == tuple(tab.js("[innerWidth, innerHeight]"))
    tab.js("document.documentElement.style.background = 'lime'")
    small = picture(tab.call("screenshot", maxWidth="200"))
    assert (small.width, colour(small)) == (200, "lime")

    frugal = new_agent(SAFARI_MCP_SCREENSHOT_MAX_WIDTH="300").holding(tab.receipt)
    assert picture(frugal.call("screenshot")).width == 300
    assert picture(frugal.call("screenshot", maxWidth=0)).size == size


@pytest.mark.cross_browser("firefox", "safari-a")
def test_a_full_page_and_its_elements_are_shown_and_the_scrolling_is_left_alone(visit):
    # These shadows take long to draw, as anything does on a busy machine.
    shadows = ",".join(f"inset 0 0 {30 + number / 100}px lime" for number in range(500))
    tab = visit(f"{TALL}<style>#small {{ border-radius: 1px 2px; box-shadow: {shadows} }}</style>")
    page = picture(tab.call("screenshot", fullPage=True))
    assert page.height == 2000
    assert [colour(page, 100, y) for y in (20, 60, 890, 910, 1890, 1950)] == [
        "yellow",
        "red",
        "red",
        "lime",
        "lime",
        "blue",
    ]
    assert {colour(page, 100, y) for y in range(60, 880, 10)} == {"red"}

    tab.js("document.querySelector('header').remove(); scrollTo(0, 123)")
    for selector, size in {"#small": (80, 50), "#middle": (300, 1000)}.items():
        part = picture(tab.call("screenshot_element", selector=selector))
        assert (part.size, colour(part, 4, 4), colour(part, size[0] - 5, size[1] - 5)) == (size, "lime", "lime")
    assert tab.js("[scrollY, scroller.scrollTop]") == [123, 0]
    assert "Element not found" in tab.fails("screenshot_element", selector="#absent").text
    assert "Element has no visible area" in tab.fails("screenshot_element", selector="#hidden").text


@pytest.mark.cross_browser("firefox", "safari-b")
def test_an_element_in_a_frame_of_another_origin(visit, b):
    inner = b.page(f'{plain("blue")}<p style="margin:40px;width:90px;height:60px;background:lime">', "/shot-frame")
    tab = visit(f'{plain("red")}<iframe src={inner} style="margin:1500px 70px;border:9px solid" onload="ready=1">')
    eventually(lambda: tab.js("window.ready"))
    part = picture(tab.call("screenshot_element", selector="p", frame="shot-frame"))
    assert (part.size, colour(part, 4, 4), colour(part, 85, 55)) == ((90, 60), "lime", "lime")


def test_an_element_on_a_page_that_the_user_has_zoomed(agent, browser, b):
    url = b.page(TALL.replace("<header", "<header hidden"))
    tab = agent.open(url)
    number = browser.tabs(url)[0]["id"]
    browser.api("tabs.setZoom", number, 1.5)
    try:
        eventually(lambda: tab.js("devicePixelRatio") == 1.5)
        for selector, size in {"#small": (120, 75), "#middle": (450, 1500)}.items():
            part = picture(tab.call("screenshot_element", selector=selector))
            assert (part.size, colour(part, 4, 4), colour(part, size[0] - 5, size[1] - 5)) == (size, "lime", "lime")
    finally:
        browser.api("tabs.setZoom", number, 0)


def test_a_page_written_right_to_left_is_shown_whole(visit):
    halves = '<div style="flex:1;background:red"></div><div style="flex:1;background:lime"></div>'
    tab = visit(f'<html dir=rtl><body style="margin:0;display:flex;width:2000px;height:300px">{halves}')
    page = picture(tab.call("screenshot", fullPage=True))
    assert (page.width, [colour(page, x, 100) for x in (9, 990, 1010, 1990)]) == (2000, ["lime", "lime", "red", "red"])


@pytest.mark.only("chromium", reason="only the debugger emulates a phone's screen")
def test_an_emulated_phone_is_captured_and_clicked_at_its_own_scale(visit):
    tab = visit(TALL.replace("id=small", "id=small onclick='hit = true'").replace("<header", "<header hidden"))
    assert tab.call("emulate", device="iphone-14").json["viewport"]["actual"][0] == 980
    assert picture(tab.call("screenshot")).size == (1170, 2532)
    for selector in "#small", "#middle":
        part = picture(tab.call("screenshot_element", selector=selector))
        assert (colour(part, 9, 9), colour(part, part.width - 9, part.height - 9)) == ("lime", "lime")
    tab.call("native_click", selector="#small")
    assert tab.js("hit") is True


@pytest.mark.only("safari", reason="the others capture a tab where it is")
def test_a_picture_is_dropped_if_the_user_switches_tabs_under_it(users_tab, visit, browser):
    tab = visit(f'{plain("red")}<div style="height:9000px">')
    shot = tab.start("screenshot", fullPage=True)
    eventually(lambda: front(browser, users_tab["windowId"]) != users_tab["id"])
    browser.api("tabs.update", users_tab["id"], {"active": True})
    assert "The user switched tabs" in shot.result().text
    assert (front(browser, users_tab["windowId"]), tab.js("scrollY")) == (users_tab["id"], 0)


@pytest.mark.only("safari", reason="the others capture a tab where it is")
def test_a_picture_comes_with_a_warning_if_the_window_is_covered_halfway(visit):
    tab = visit("""<body onscroll="document.documentElement.dataset.covered = ''" style="height:130vh">""")
    assert "may be out of date" not in tab.call("screenshot").notes
    assert "may be out of date" in tab.call("screenshot", fullPage=True).notes


@pytest.mark.slow
@pytest.mark.only("chromium", reason="only the debugger wakes a tab")
def test_a_tab_stops_drawing_once_it_is_idle(visit):
    # Only the browser's own frames send these events. Our stand-ins serve `requestAnimationFrame` too.
    tab = visit("""<style>p { animation: fade 10ms infinite } @keyframes fade { to { color: red } }</style>
        <p>Go</p><script>drawn = 0; addEventListener("animationiteration", () => drawn++)</script>""")
    tab.call("screenshot")
    tab.call("native_click", text="Go")
    assert tab.js("drawn") > 1
    frames_in_a_second = "const before = drawn; await new Promise((done) => setTimeout(done, 1000)); drawn - before"
    eventually(lambda: tab.js(frames_in_a_second) == 0)


def test_a_busy_page_gives_one_bounded_image_block(visit):
    reply = visit(NOISE).call("screenshot", fullPage=True)
    assert [item.type for item in reply.content].count("image") == 1
    assert len(reply.content[0].data) <= 1_000_000
    image = picture(reply)
    assert image.width / image.height == pytest.approx(1400 / 1700, abs=0.01)


@pytest.mark.slow
def test_an_endless_page_is_cut_and_says_so(visit):
    reply = visit(f'{plain("red")}<div style="height:100000px">').call("screenshot", fullPage=True)
    assert picture(reply).height == 8000
    assert "cut at 16000 px" in reply.notes


@pytest.mark.cross_browser("firefox", "safari-a")
def test_a_page_that_goes_away_and_comes_back_never_shows_where_it_went(agent, browser, a, b):
    """The browser takes the picture while the tab is on another origin, and answers once the tab is back."""
    back = threading.Event()
    cue = b.route(lambda _request: back.wait(30) and Response())
    away = b.page(f"{plain('blue')}<script>fetch('{cue}').then(() => history.back())</script>")
    # The page hides its departure from the extension.
    url = a.page(f"""{plain("red")}<body style="height:110vh">
        <script>addEventListener('pagehide', e => e.stopImmediatePropagation(), true)
        onpageshow = () => fetch('/shown')</script>""")
    tab = agent.open(url)
    browser.set_quirks(lateToStart="capture", lateToAnswer="capture")
    shot = tab.start("screenshot", fullPage=True)
    eventually(lambda: browser.do("lateCalls", "lateToStart"))
    browser.send(browser.tabs(url)[0]["id"], away)
    b.wait_for(cue)
    browser.set_quirks(lateToStart=None)
    waits_for_picture = browser.build == "firefox"  # The others give it up as the page leaves.
    if waits_for_picture:
        eventually(lambda: browser.do("lateCalls", "lateToAnswer"))
    else:
        assert "receipt is not valid for this origin" in shot.result().text
    back.set()
    a.wait_for("/shown", 2)
    browser.set_quirks(lateToAnswer=None)
    assert colour(picture(shot.result() if waits_for_picture else tab.call("screenshot"))) == "red"


@pytest.mark.cross_browser("firefox", "safari-b")
def test_save_pdf_writes_the_page_and_says_when_it_is_a_picture(visit, home, browser):
    tab = visit(f"{plain('red')}<h1>Invoice 42</h1>")
    reply = tab.call("save_pdf", path="out/page.pdf")
    assert reply.text == f"PDF saved to: {home.cwd / 'out/page.pdf'}"
    page = PdfReader(home.cwd / "out/page.pdf", strict=True).pages[0]
    if browser.build == "chromium":
        assert "Invoice 42" in page.extract_text()
    else:
        assert "a picture of the page" in reply.notes
        assert colour(page.images[0].image) == "red"
    assert "Blocked: sensitive path" in tab.fails("save_pdf", path=str(home.path / "page.pdf")).text
