"""Arguments as models really send them: misspelt, or all of them at once in strict mode."""

import json

import pytest

from tabwarden.tools.catalog import select_tools

FILLER = {"string": "", "number": 0, "boolean": False, "array": []}
PAGE = """<title>Strict</title><form onsubmit="event.preventDefault()"><input id=name><input id=file type=file>
<select id=size><option>S<option>M</select><button id=go>Go</button></form><div id=editor contenteditable></div>
<a id=link href=#end>End</a><table><tr><td>1</table><script>indexedDB.open('db').onupgradeneeded =
({target}) => target.result.createObjectStore('store'); document.onpaste = (event) => event.preventDefault()</script>"""
BUTTON, FIELD, PAIR = {"selector": "#go"}, {"selector": "#name"}, {"key": "k", "value": "v"}
MEANT = {
    **dict.fromkeys(("click", "double_click", "right_click", "hover", "click_and_read", "click_and_wait"), BUTTON),
    **dict.fromkeys(("native_click", "native_hover", "scroll_to_element", "screenshot_element", "wait_for"), BUTTON),
    **dict.fromkeys(("get_element", "get_computed_style", "query_all"), BUTTON),
    "fill": {**FIELD, "value": "Ada"},
    "native_type": {**FIELD, "value": "Ada"},
    "fill_form": {"fields": [{**FIELD, "value": "Ada"}]},
    "fill_and_submit": {"fields": [{**FIELD, "value": "Ada"}]},
    "press_key": {"key": "a"},
    "native_keyboard": {"key": "a"},
    **dict.fromkeys(("set_local_storage", "set_session_storage"), PAIR),
    "clear_field": FIELD,
    "console_filter": {"level": "log"},
    "delete_cookies": {"all": True},
    "drag": {"sourceSelector": "#go", "targetSelector": "#name"},
    "emulate": {"device": "ipad"},
    "eval_file": {"path": "script.js"},
    "evaluate": {"script": "1"},
    "find": {"text": "Go"},
    "get_indexed_db": {"dbName": "db", "storeName": "store"},
    "import_storage": {"state": '{"cookies": "a=1"}'},
    "mock_route": {"urlPattern": "/api", "response": {"body": "1"}},
    "override_geolocation": {"latitude": 0, "longitude": 0},
    "paste_image": {**FIELD, "filePath": "picture.png"},
    "replace_editor": {"text": "Ada"},
    "resize": {"width": 700, "height": 600},
    "run_script": {"steps": [{"action": "evaluate", "argsJson": '{"script": "1"}'}]},
    "save_pdf": {"path": "strict.pdf"},
    "select_option": {"selector": "#size", "value": "M"},
    "set_cookie": {"name": "a", "value": "1"},
    "type_text": {**FIELD, "text": "Ada"},
    "upload_file": {"selector": "#file", "filePath": "picture.png"},
    "verify_state": {**FIELD, "expected": "Ada"},
    "wait": {"ms": 1},
    "clipboard_write": {"text": "Ada"},
}
# These have nothing to work on here. They must fail as the plain call does.
FAILING = {
    "react_select_set": {**FIELD, "value": "M"},
    "react_select_list_options": {**FIELD, "value": "M"},
    "wait_for_new_tab": {"timeout": 1},
    "wait_for_download": {"timeout": 1},
    "ask_person": {"message": "Log in", "timeout": 1},
    "go_back": {},
    "go_forward": {},
}
NOT_RUN = {"reload_extension", "clipboard_read", "clipboard_write"}  # They would reach past this test's tab.
NEED_A_WINDOW = {"emulate", "resize", "save_pdf", "screenshot", "screenshot_element"}


def strictly(schema, meant, filler):
    """Every property is given. One that is not meant gets its type's empty value, or null."""
    if schema["type"] == "array" and meant and not isinstance(meant, str):
        return [strictly(schema["items"], item, filler) for item in meant]
    if schema["type"] == "object":
        return {
            name: strictly(part, (meant or {}).get(name), filler) for name, part in schema.get("properties", {}).items()
        }
    if meant is not None or filler == "null":
        return meant
    return schema.get("default", schema["enum"][0]) if "enum" in schema else FILLER[schema["type"]]


@pytest.mark.parametrize("filler", ["empty", "null"])
def test_every_tool_takes_a_call_in_strict_mode(agent, home, sibling, filler, setup):
    for name in "script.js", "picture.png":
        (home.cwd / name).write_text("1")
    url, wrong = sibling.page(PAGE), {}  # Its database must not stay on the usual site.
    tab, tools = agent.open(url), {name.removeprefix("safari_"): tool for name, tool in select_tools("all").items()}
    last = ("navigate", "navigate_and_read", "new_tab", "close_tab")
    for name in sorted(tools, key=lambda name: (name not in FAILING, name in last, name == "close_tab")):
        meant = {"url": url} if name in last[:3] else MEANT.get(name) or FAILING.get(name, {})
        strict = strictly(tools[name].schema, {**meant, "receipt": tab.receipt}, filler)
        lacks_window = name in NEED_A_WINDOW and setup == "webkit"
        if name in NOT_RUN or lacks_window or (name.startswith("native_") and setup != "chromium"):
            tools[name].parse(strict)
        elif name.startswith("go_") and setup not in {"chromium", "firefox"}:
            tools[name].parse(strict)  # In Safari a tab's history may start with a blank page.
        elif name in FAILING:
            assert agent.fails(name, **strict).text == tab.fails(name, **meant).text
        elif (reply := agent.attempt(name, **strict)).is_error:
            wrong[name] = reply.text
    assert wrong == {}
    assert "is closed" in tab.fails("read_page").text


@pytest.mark.not_in_webkit("the stand-in lacks windows")
def test_a_zero_is_filler_only_where_it_cannot_be_meant(visit, agent):
    tab = visit("<body style='height: 9000px' onclick='at = [event.x, event.y]'>")
    strict = strictly(select_tools("all")["safari_scroll"].schema, {"receipt": tab.receipt}, "empty")
    assert (strict["amount"], tab.call("scroll", **strict).text) == (0, "Scrolled down 500px")
    assert tab.call("scroll", amount=0).text == "Scrolled down 0px"
    tab.call(
        "click", **strictly(select_tools("all")["safari_click"].schema, {"receipt": tab.receipt, "x": 20}, "empty")
    )
    assert tab.js("at") == [20, 0]
    assert tab.call("emulate", device="ipad", width=0).json["viewport"]["requested"] == [820, 1180]
    assert "index must be a positive integer" in agent.fails("close_tab", index=0).text
    assert tab.call("close_tab", index=0).text == "Tab closed"


def test_a_steps_arguments_can_hold_something_under_any_strict_schema(visit):
    step = select_tools("all")["safari_run_script"].schema["properties"]["steps"]["items"]["properties"]
    assert (step["args"]["additionalProperties"], step["argsJson"]["type"]) == (True, "string")
    tab = visit("")
    steps = [{"action": "evaluate", "args": {}, "argsJson": json.dumps({"script": "6 * 7"}), "receipt": ""}]
    assert tab.call("run_script", steps=steps).json[0]["result"] == 42
    assert "argsJson must be a JSON object" in tab.fails("run_script", steps=[{**steps[0], "argsJson": "[]"}]).text


def test_an_unknown_argument_is_named_with_the_nearest_known_one(visit, agent):
    tab = visit("<input id=name>")
    remark = "The argument 'selctor' is unknown, and was ignored. The nearest known one is `selector`."
    assert tab.call("read_page", selctor="#name").notes == remark
    assert tab.fails("click", selctor="#name").notes == remark
    assert tab.fails("fill_form", fields=[{"selctor": "#name", "value": "Ada"}]).notes == remark
    assert tab.call("run_script", steps=[{"action": "readPage", "args": {"selctor": "#name"}}]).notes == remark
    assert "`value`" in tab.fails("fill", selector="#name", valeu="Ada").notes
    for tool, arguments in ("find", {"query": "x"}), ("read_page", {"max_length": 9}), ("list_tabs", {}):
        assert tab.call(tool, **arguments).notes == ""
