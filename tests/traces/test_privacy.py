"""No receipt, secret or password enters a trace."""

import json
from urllib.parse import quote, urlencode

from .conftest import SECRET

FORM = """<form action=/traced-login><input id=user name=user><label id=label>Word <input id=word name=w type=password>
</label><input id=short type=password maxlength=8><input name=user_pwd><div id=box><input type=password></div>
<button>Send</button></form><p id=echo></p>"""


def assert_absent(trace, *private):
    """Parsed and written again, so that no escape hides one."""
    records = [{**record, "view": {**record.get("view", {}), "picture": None}} for record in trace.records]
    text = json.dumps(records, ensure_ascii=False)
    assert [each for each in private if each in text] == []


def test_a_password_stays_out_however_it_is_typed(traced, trace, a):
    tab = traced.open(a.page(FORM))
    tab.call("fill_form", fields=[{"selector": "#user", "value": "ada"}, {"selector": "#word", "value": "zq-form"}])
    assert [field["value"] for field in trace.last["arguments"]["fields"]] == ["ada", "[hidden]"]
    tab.call("fill", selector="#label", value="zq-label")
    tab.call("fill", selector="#box", value="zq-wrapper")
    tab.call("fill", selector="[name=user_pwd]", value="zq-text-field")
    tab.call("type_text", selector="#user", text="\tzq-after-tab")
    tab.call("type_text", text="zq-focused")
    tab.call("press_key", key="ß")
    tab.attempt("verify_state", selector="#word", expected="zq-expected")
    tab.attempt("fill", selector="#short", value="zq-is-too-long")
    tab.fails("fill", selector="#wrod", value="zq-no-field")
    tab.fails("fill", ref="1_999", value="zq-stale")
    tab.fails("fill", selector="#word", text="zq-wrong-name")
    tab.call("fill", selector="#user", value="ada", password="zq-extra-name")
    tab.fails("fill_form", fields='[{"selector": "#word", "value": "zq-bad-json"')
    traced.fails("fill", receipt="wrong", selector="#word", value="zq-refused")
    tab.call("handle_dialog", text="zq-prompt")
    tab.js("word.value = 'zq-script'")
    tab.js("document.querySelector('[type=password]').value = 'zq-sent-off'; document.forms[0].reset()")
    steps = [
        {"action": "fill", "argsJson": json.dumps({"selector": "#word", "value": "zq-step"})},
        {"action": "fill", "args": {"selector": "#none", "value": "zq-failed-step"}},
        {"action": "fill", "args": {"selector": "#word", "value": "zq-never-run"}},
    ]
    tab.fails("run_script", steps=steps)
    *_, first, second, batch = trace.records
    assert (first["batch"], second["batch"], batch["arguments"]) == (batch["id"], batch["id"], {"steps": ["fill"] * 3})
    tab.fails("run_script", steps=json.dumps(steps))
    tab.call("set_cookie", name="traced", value="zq-cookie")
    tab.call("get_cookies")
    tab.call("delete_cookies", name="traced")
    tab.attempt("navigate", url=a.page("").replace("//", "//ada:zq-in-url@") + "?password=zq-in-query")
    assert len(trace.records) > 25
    assert_absent(trace, "zq-", "ß")


def test_a_password_that_the_page_repeats_stays_out_of_texts_and_pictures(traced, trace, a):
    password = 'hünter "2" & co'
    a.page("Welcome", "/traced-login")
    tab = traced.open(a.page(FORM))
    tab.call("fill", selector="#word", value=password)
    tab.fails("click", selector="#none")
    assert "picture" in trace.last["view"]
    for script in "word.type = 'text'", "word.type = 'password'; console.error(echo.textContent = word.value)":
        tab.js(script)
        tab.fails("click", selector="#none")
        assert "picture" not in trace.last["view"] and "password" in trace.last["view"]["missing"]
    assert password in tab.call("read_page").json["text"]  # The agent's own replies are as they were.
    assert "nter" in tab.call("click_and_wait", text="Send").json["url"]
    assert_absent(trace, "nter")


def test_credentials_in_urls_and_replies_stay_out(traced, trace, a):
    values = {"code": "zq-1", "key": "zq-2", "sig": "zq-3", "jwt": "zq-4", "s": "9f86d081884c7d659a2feaa0c55ad015"}
    jwt = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2lnbmF0dXJl"
    tab = traced.open(f"{a.page(f'<p>{jwt}')}?{urlencode(values)}&page=2")
    assert jwt in tab.call("read_page").text
    assert "page=2" in trace.last["reply"]
    assert_absent(trace, *values.values(), "c2lnbmF0dXJl")


def test_secrets_and_receipts_stay_out(traced, trace, a, b):
    tab = traced.open(a.page(f"{FORM}<a href={a.page('')} target=_blank>Popup</a>"))
    tab.call("fill", selector="#user", value="{{secret:PIN}}")
    assert trace.last["arguments"]["value"] == "{{secret:PIN}}"
    tab.fails("click", selector="#none")
    assert "picture" in trace.last["view"]
    tab.js(f"echo.textContent = {json.dumps(SECRET)}")
    tab.fails("click", selector="#none")
    assert "picture" not in trace.last["view"]
    lent = tab.call("delegate_receipt").json["receipt"]
    tab.js(f"echo.textContent = 'x%2F{lent}y'")
    tab.fails("click", selector="#none")
    assert "picture" not in trace.last["view"]
    tab.call("click", text="Popup")
    receipts = [entry["receipt"] for entry in traced.call("list_tabs").json]
    moved = tab.call("navigate", url=f"{b.page('')}?{quote(SECRET)}").json["receipt"]
    traced.fails("snapshot", receipt=moved, selector=f"#{moved}")
    assert len(receipts) == 2 and "[receipt]" in trace.last["error"]
    assert_absent(trace, "k7Qz", *(receipt[-20:] for receipt in (*receipts, lent, moved)))
