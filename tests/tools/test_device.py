"""What takes a real device in a browser: modifiers, capture, CSS `:hover`, the wheel and the clipboard."""

import pytest

from harness import eventually
from tabwarden.demo.site import Response

ROWS = "<p id=one>One<p id=two>Two<script>log = []; onclick = ondblclick = oncontextmenu = e => log.push(e)</script>"


@pytest.mark.parametrize("tool", ["click", "double_click", "right_click", "click_and_read"])
def test_the_page_sees_the_modifiers_of_one_click(visit, tool):
    tab = visit(ROWS)
    tab.call(tool, selector="#two", modifiers=["ctrl", "shift"])
    tab.call("click", selector="#one")
    assert tab.js("log.slice(-2).map(e => [e.ctrlKey, e.shiftKey, e.altKey])") == [[True, True, False], [False] * 3]
    assert "Unknown modifier" in tab.fails(tool, selector="#one", modifiers=["hyper"]).text


def test_a_slider_that_needs_the_pointer_captured_follows_a_drag(visit):
    tab = visit(
        """<div id=knob style="width: 20px; height: 20px" onpointerdown="setPointerCapture(event.pointerId)"
          onpointermove="if (hasPointerCapture(event.pointerId)) value = event.clientX"></div>"""
    )
    tab.call("drag", sourceSelector="#knob", targetX=300, targetY=90)
    tab.call("hover", selector="#knob")
    assert tab.js("value") == 300


def test_fill_reaches_an_input_that_is_hidden_in_what_draws_it(visit):
    hidden = "position: absolute; clip: rect(0 0 0 0); width: 100%; height: 100%; margin: -1px"
    tab = visit(
        f"""<style>span {{ position: relative; display: block; width: 20px; height: 20px }}</style>
        <span><input id=range type=range style="{hidden}"></span><span><input id=box type=checkbox style="{hidden}">
        </span><span><input id=bait style="position: fixed; left: -999px"></span>"""
    )
    tab.call("fill", selector="#range", value="70")
    tab.call("fill", selector="#box", value="true")
    assert "not visible" in tab.fails("fill", selector="#bait", value="x").text
    tab.js("document.body.insertAdjacentHTML('beforeend', '<div id=veil style=\"position: fixed; inset: 0\"></div>')")
    assert "behind DIV#veil" in tab.fails("fill", selector="#range", value="10").text
    assert tab.js("[range.value, box.checked]") == ["70", True]


HOVER_RULES = "#row button { display: none } @media screen { #row:hover button { display: inline } }"
ROW = "<p id=row>Row <button onclick='window.hit = true'>Delete</button></p><p id=away>Away</p>"


def linked_by_script(sheet):
    """Firefox lets us read another origin's sheet only if the parser met its link while it was loading."""
    return f"<script>document.head.insertAdjacentHTML('beforeend', '<link rel=stylesheet href={sheet}>')</script>"


@pytest.mark.parametrize("place", ["inline", "nested", "imported", "shadow", "frame", "another origin"])
def test_hover_applies_css(visit, a, b, place):
    def sheet(site, **headers):
        return site.route(Response(HOVER_RULES, headers={"Content-Type": "text/css", **headers}))

    pages = {
        "inline": f"<style>{HOVER_RULES}</style>{ROW}",
        "nested": f"<style>#row {{ & button {{ display: none }} &:hover button {{ display: inline }} }}</style>{ROW}",
        "imported": f"<style>@import '{sheet(a)}';</style>{ROW}",
        "shadow": f"""<div id=host></div><script>root = host.attachShadow({{mode: 'open'}}); root.innerHTML = `{ROW}`
            sheet = new CSSStyleSheet; sheet.replaceSync('{HOVER_RULES}')
            root.adoptedStyleSheets = [sheet]</script>""",
        "frame": f'<iframe srcdoc="<style>{HOVER_RULES}</style>{ROW.replace("window", "top")}"></iframe>',
        "another origin": linked_by_script(sheet(b, **{"Access-Control-Allow-Origin": "*"})) + ROW,
    }
    tab = visit(pages[place])
    eventually(lambda: tab.js("document.readyState") == "complete")
    assert "not visible" in tab.fails("click", selector="button").text
    assert tab.call("hover", selector="#row").notes == ""
    assert "Delete" in tab.call("snapshot").text
    tab.call("click", text="Delete")
    assert tab.js("hit") is True
    tab.call("click", selector="#away")
    assert "not visible" in tab.fails("click", selector="button").text


@pytest.mark.cross_browser("firefox", "safari-b", "webkit")
def test_hover_applies_a_sheet_that_the_page_may_not_read_or_says_that_it_cannot(visit, b, browser):
    sheet = b.route(Response(HOVER_RULES, headers={"Content-Type": "text/css"}))
    tab = visit(linked_by_script(sheet) + ROW)
    eventually(lambda: tab.js("document.readyState") == "complete")
    notes = tab.call("hover", selector="#row").notes
    is_possible = browser.build == "chromium"
    assert tab.js("row.lastChild.checkVisibility()") is is_possible
    assert (f"{b.origin} can't be read" in notes) is not is_possible


def test_a_menu_that_hovering_holds_open_is_not_in_the_way(visit):
    tab = visit(
        """<style>#menu:hover div { position: fixed; inset: 30px 0 0 }</style><div id=menu>Menu<div></div></div>
        <p><input id=field style="margin-top: 40px">"""
    )
    tab.call("hover", selector="#menu")
    tab.call("fill", selector="#field", value="x")


def test_the_page_may_take_the_wheel(visit):
    tab = visit(
        """<div id=map style="height: 100vh" onwheel="zoom = [event.deltaY, event.ctrlKey]; return false"></div>
        <div style="height: 3000px"></div>"""
    )
    reply = tab.call("scroll", selector="#map", amount=120, modifiers=["ctrl"])
    assert (reply.text, tab.js("[zoom, scrollY]")) == ("Scrolled down 0px", [[120, True], 0])
    assert "took the wheel" in reply.notes
    assert tab.call("scroll").text == "Scrolled down 500px"


@pytest.mark.parametrize(("start", "row"), [(0, 700), (900, 30)])
def test_a_virtual_list_is_searched_in_a_pane_of_a_page_that_scrolls_too(visit, start, row):
    """The list is endless: its last row always lies below the pane."""
    tab = visit(
        f"""<div style="height: 300px; overflow: auto"><p style="height: 900px">A larger pane</div>
        <div id=pane style="height: 200px; overflow: auto"><div style="height: 20000px; position: relative"></div></div>
        <div style="height: 3000px"></div><script>pane.onscroll = () => {{
          const rows = Array.from({{length: 11}}, (_, index) => Math.floor(pane.scrollTop / 20) + index)
          pane.firstChild.innerHTML = rows.map(n =>
            `<div style="position: absolute; top: ${{n * 20}}px; height: 20px">Row ${{n}}.</div>`)
        }}; pane.scrollTop = {start * 20}; pane.onscroll()</script>"""
    )
    assert "pass a longer `timeout`" in tab.fails("scroll_to_element", text="Absent", timeout=20).text
    assert tab.js("[pane.scrollTop, scrollY]") == [start * 20, 0]
    assert tab.call("scroll_to_element", text=f"Row {row}.").text == "Found and scrolled to: DIV"
    assert f"Row {row}." in tab.js("pane.innerText")


COPIES = {
    "writeText": "await navigator.clipboard.writeText('key-é1')",
    "later": "await fetch('/key'); await navigator.clipboard.writeText('key-é1')",
    "write": "await navigator.clipboard.write([new ClipboardItem({'text/plain': new Blob(['key-é1'], {type})})])",
    "execCommand": "source.select(); if (!document.execCommand('copy')) throw 'refused'",
    "event": """document.oncopy = event => (event.clipboardData.setData(type, 'key-é1'), false)
        if (!document.execCommand('copy')) throw 'refused'""",
}


@pytest.mark.parametrize("way", COPIES)
def test_a_copy_button_works_and_its_text_can_be_read_and_pasted(new_agent, a, way):
    agent = new_agent()
    tab = agent.open(
        a.page(
            f"""<input id=source value=key-é1><button onclick="copy().then(() => fetch('/copied'))">Copy</button>
            <script>type = 'text/plain'; async function copy() {{ {COPIES[way]} }}</script>"""
        )
    )
    said = tab.call("click", text="Copy").notes
    a.wait_for("/copied")
    assert 'The page copied: "key-é1"' in said + tab.call("read_page").notes
    assert tab.js("navigator.clipboard.readText()") == "key-é1"
    agent.close_tabs()


def test_the_keys_copy_no_password_and_paste_nothing_of_the_users(new_agent, a):
    agent = new_agent()
    tab = agent.open(a.page("<input id=secret type=password value=dummy>"))
    tab.call("press_key", selector="#secret", key="Control+A")
    assert "Nothing was copied" in tab.call("press_key", key="Control+C").notes
    assert "Nothing was pasted" in tab.call("press_key", key="Control+V").notes
    agent.close_tabs()
