"""Real frameworks and editors, judged by their own state."""

import hashlib
import subprocess
from pathlib import Path

import pytest

from harness import eventually
from tabwarden.demo.site import Response

ROOT = Path(__file__).parents[2]
SOURCES = Path(__file__).parent / "editors"
ESBUILD = ROOT / "node_modules/.bin/esbuild"


def bundle(name):
    """The script and the styles of one of the pages, built once for each version of its source and the libraries."""
    source = SOURCES / f"{name}.js"
    digest = hashlib.sha256(source.read_bytes() + (ROOT / "package.json").read_bytes()).hexdigest()[:16]
    folder = ROOT / "node_modules/.cache/tabwarden" / f"{name}-{digest}"
    if not (folder / "done").exists():
        options = ["--bundle", "--minify", "--loader:.ttf=dataurl", f"--outdir={folder}", "--log-level=error"]
        subprocess.run([ESBUILD, source, *options], check=True)
        (folder / "done").touch()
    styles = folder / f"{name}.css"
    return (folder / f"{name}.js").read_bytes(), styles.read_text() if styles.exists() else ""


@pytest.fixture
def app(agent, a):
    if not ESBUILD.exists():
        pytest.skip("the editors come from npm: run `npm install`")

    def open_app(page):
        name, _, query = page.partition("?")
        script, styles = bundle(name)
        source = a.route(Response(script, headers={"Content-Type": "text/javascript"}))
        url = a.page(f"<style>{styles}</style><main style='height:300px'></main><script src={source}></script>")
        tab = agent.open(f"{url}?{query}")
        eventually(lambda: tab.js("'state' in window"))
        return tab

    return open_app


def test_react_keeps_what_was_filled_through_a_render_and_a_submit(app, a):
    tab = app("react")
    tab.call("fill", selector="#name", value="Ad")
    tab.call("type_text", text="a")
    assert "reformatted" in tab.call("fill", selector="#upper", value="loud").notes
    assert "did not keep the value" in tab.fails("fill", selector="#frozen", value="water").text
    tab.call("fill_form", fields=[{"selector": "#agreed", "value": "on"}, {"selector": "#size", "value": "m"}])
    tab.call("click", text="Render")
    held = {"name": "Ada", "upper": "LOUD", "agreed": True, "size": "m", "fruit": None, "renders": 1, "touched": True}
    assert tab.js("state()") == held
    assert tab.js("[document.querySelector('#name').value, echo.textContent]") == ["Ada", "Ada"]
    tab.js("document.querySelector('#upper').value = 'shown only'")
    assert "React's state differs" in tab.call("verify_state", selector="#upper", expected="shown only").json["hint"]
    tab.call("click", text="Send")
    assert a.seen("/react-form")[-1].query == "name=Ada"


def test_react_select_takes_its_own_tools_and_a_persons_input(app):
    tab = app("react")
    options = [{"label": label, "value": value} for label, value in [("Apple", "a"), ("Plum", "p"), ("Peach", "e")]]
    assert tab.call("react_select_list_options", selector="#fruit").json == {"ok": True, "total": 3, "options": options}
    assert tab.call("react_select_set", selector="#fruit input", value="plum").json == {"ok": True, "selected": "Plum"}
    assert tab.fails("react_select_set", selector="#fruit", value="Kiwi").json["available"] == [
        "Apple",
        "Plum",
        "Peach",
    ]
    assert tab.fails("react_select_set", selector="#fruit", value="Peach").json["ok"] is False
    assert tab.js("state().fruit.value") == "p"
    assert tab.call("select_option", selector="#fruit", value="a").text == "Selected: Apple"
    assert tab.call("fill", selector="#fruit input", value="Plum").text == "Selected: Plum"
    assert tab.js("state().fruit.value") == "p"
    tab.call("click", selector="#fruit")
    tab.call("click", text="Apple")
    assert tab.js("state().fruit.value") == "a"
    tab.call("type_text", selector="#fruit", text="plu\n")
    assert tab.js("state().fruit.value") == "p"


def test_vue_holds_what_was_filled(app):
    tab = app("vue")
    values = {"#name": "Ada", "#agreed": "true", "#size": "m"}
    tab.call("fill_form", fields=[{"selector": selector, "value": value} for selector, value in values.items()])
    tab.call("type_text", selector="#lazy", text="later\t")
    assert tab.js("state()") == {"name": "Ada", "lazy": "later", "agreed": True, "size": "m"}


def test_a_mask_takes_filled_and_typed_digits(app):
    tab = app("imask")
    assert '"+1 (555) 010-2030"' in tab.call("fill", selector="input", value="5550102030").notes
    assert tab.js("state()") == 15550102030
    tab.call("clear_field", selector="input")
    tab.call("type_text", selector="input", text="(555) 777-8888")
    assert tab.js("state()") == 15557778888


@pytest.mark.parametrize(
    ("page", "name"),
    [
        ("prosemirror", "ProseMirror"),
        ("lexical", "Lexical"),
        ("codemirror", "CodeMirror6"),
        ("codemirror5", "CodeMirror5"),
        ("ace", "Ace"),
        ("monaco", "Monaco"),
        ("monaco?global", "Monaco"),
    ],
)
def test_an_editor_holds_just_the_new_text(app, page, name):
    tab = app(page)
    editor = {"selector": "main > div"}
    tab.call("fill", **editor, value="new <b>")
    assert tab.js("state()") == "new <b>"
    tab.call("type_text", **editor, text=" é1\nz")
    assert tab.js("state()") == "new <b> é1\nz"
    assert tab.call("replace_editor", text="if (a) {\r\nb }").text == f"{name}: replaced 2 lines"
    assert tab.js("state()") == "if (a) {\nb }"
    verdict = tab.call("verify_state", **editor, expected="if (a) {\nb }").json
    assert (verdict["match"], verdict["mode"]) == (True, name.lower())
    assert not tab.call("verify_state", **editor, expected="old").json["match"]
    tab.call("clear_field", **editor)
    assert tab.js("state()") == ""


@pytest.mark.cross_browser("firefox")
@pytest.mark.parametrize("page", ["prosemirror", "lexical"])
def test_an_edit_of_one_paragraph_leaves_the_rest_of_an_editor(app, page):
    tab = app(page)
    tab.call("fill", selector="main > div", value="one\ntwo\nthree")
    second = {"selector": "p:nth-child(2)"}
    tab.call("type_text", **second, text="!")
    assert tab.js("state()") == "one\ntwo!\nthree"
    tab.call("clear_field", **second)
    assert tab.js("state()") == "one\n\nthree"
    for value in ["2", "new"]:
        tab.call("fill", **second, value=value)
        assert tab.js("state()") == f"one\n{value}\nthree"


def test_monaco_is_filled_when_the_browser_is_slow_to_read_the_clipboard(app):
    tab = app("monaco")
    tab.js("navigator.clipboard.read = async () => (await fetch('/'), await fetch('/'), []); 0")
    tab.call("fill", selector="main > div", value="new")
    tab.call("press_key", key="!")
    assert tab.js("state()") == "new!"


def test_a_line_of_a_code_editor_never_stands_for_all_of_it(app):
    tab = app("codemirror")
    before = tab.js("state()")
    assert "one line of a code editor" in tab.fails("fill", selector=".cm-line", value="x").text
    assert tab.js("state()") == before


@pytest.mark.parametrize(("name", "field"), [("radix", "[role=slider]"), ("mui", "input")])
def test_a_librarys_slider_is_dragged_and_filled(app, name, field):
    tab = app("widgets")
    thumb = f"#{name} :is([role=slider], .MuiSlider-thumb)"
    tab.call("drag", sourceSelector=thumb, targetX=308, targetY=200)
    assert tab.js("state()") == {name: 75}
    tab.call("fill", selector=f"#{name} {field}", value="31")
    assert tab.js("state()") == {name: 31}


def test_react_dropzone_gets_files_by_a_drop_and_by_its_button(app, home):
    for name in ["a.txt", "b.txt"]:
        (home.cwd / name).write_text(name)
    tab = app("widgets")
    for selector, names in [("#zone", ["a.txt", "b.txt"]), ("#browse", ["b.txt", "a.txt"])]:
        tab.call("upload_file", selector=selector, filePath=names)
        eventually(lambda names=names: tab.js("state()") == {"files": names})


def test_a_far_row_of_a_tanstack_list_is_found(app):
    tab = app("widgets")
    tab.call("scroll_to_element", text="Row 900.", timeout=30_000)
    tab.call("click", text="Row 900.")
    assert tab.js("state()") == {"row": 900}


def test_xterm_gets_each_key_once(app):
    tab = app("xterm")
    assert "took the keys" in tab.call("type_text", selector=".xterm", text="echo Hi é | wc\n").notes
    tab.call("press_key", selector=".xterm", key="Control+C")
    tab.call("click", selector=".xterm-screen")
    tab.call("type_text", text="l\t")
    assert tab.js("state()") == "echo Hi é | wc\r\x03l\t"
