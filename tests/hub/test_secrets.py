import json
import logging
from urllib.parse import parse_qs

import psutil
import pytest

from tabwarden.core import Origin
from tabwarden.errors import TabwardenError
from tabwarden.secrets.keychain import covers, secrets_in
from tabwarden.secrets.masks import Mask, MaskingFormatter, Masks

VALUE = 'k7Qz "ü" <&> \\ ~Xw9p'
FORM = "<form action={} method=post><input id=user name=user><input id=key name=key><button>Go</button></form>"


def variables(origins, value=VALUE):
    return {"TABWARDEN_SECRET_LOGIN": value, "TABWARDEN_SECRET_LOGIN_ORIGINS": origins}


@pytest.fixture(scope="module")
def keeper(home, shared_browser, a):
    agent = home.agent(**variables(a.origin))
    yield agent
    agent.close_tabs()
    agent.close()


def test_a_secret_reaches_its_site_and_no_reply_or_log(keeper, home, a):
    done = a.page("")
    tab = keeper.open(a.page(FORM.format(done)))
    fields = [{"selector": "#user", "value": "me"}, {"selector": "#key", "value": "{{secret:LOGIN}}"}]
    replies = [tab.call("fill_form", fields=fields), tab.call("snapshot"), tab.call("get_element", selector="#key")]
    for script in ("key.value", "({key: key.value})", "encodeURIComponent(key.value)"):
        replies.append(tab.call("evaluate", script=script))
        replies.append(tab.call("run_script", steps=[{"action": "evaluate", "args": {"script": script}}]))
    assert all("{{secret:LOGIN}}" in reply.text for reply in replies[1:])
    tab.call("click", text="Go")
    assert parse_qs(a.wait_for(done).body.decode())["key"] == [VALUE]
    logs = [(home.path / name).read_text() for name in ("hub.log", "audit.jsonl")]
    assert not any("k7Qz" in text or "Xw9p" in text for text in [*logs, *(r.text + r.notes for r in replies)])


def test_a_field_that_cuts_a_secret_short_does_not_give_it_away(keeper, a):
    tab = keeper.open(a.page("<input id=key oninput='value = value.slice(0, 6).toUpperCase()'>"))
    reply = tab.attempt("fill", selector="#key", value="{{ secret:login }}")
    assert "k7qz" not in (reply.text + reply.notes).lower()
    assert tab.js("key.value == 'K7QZ \"'") is True


def test_a_secret_is_typed_nowhere_else(keeper, agent, a, b):
    field = "<input id=key><input id=user>"
    fill = {"selector": "#key", "value": "{{secret:LOGIN}}"}
    foreign, own = b.page(field), a.page(field)
    on_b = keeper.open(b.page(f"{field}<iframe src={own}></iframe>"))
    on_a = keeper.open(a.page(f"{field}<iframe src={foreign}></iframe>"))
    sandboxed = keeper.open(a.page(field, headers={"Content-Security-Policy": "sandbox allow-scripts"}))
    for tab, place in [(on_b, {}), (on_a, {"frame": foreign}), (sandboxed, {})]:
        tab.wait_for_load()
        assert (
            "Nothing was typed"
            in tab.fails("fill_form", fields=[{"selector": "#user", "value": "me"}, fill], **place).text
        )
        assert tab.js("key.value.length + user.value.length", **place) == 0
    on_a.js("key.focus()", frame=foreign)
    on_a.js("document.querySelector('iframe').focus()")
    on_a.fails("type_text", text=fill["value"])
    on_a.fails("native_type", value=fill["value"])
    assert on_a.js("key.value.length", frame=foreign) == 0
    on_b.call("fill", frame=own, **fill)
    assert on_b.js("key.value.length", frame=own) == len(VALUE)
    assert on_a.js("'{{secret:LOGIN}}'.length") == 16
    assert "For " + a.origin + ": LOGIN" in on_a.fails("fill", selector="#key", value="{{secret:OTHER}}").text
    assert "There is no secret LOGIN" in agent.fails("fill", receipt=on_a.receipt, **fill).text


def test_a_password_is_in_no_log(visit, home):
    tab = visit("<input id=key type=password>")
    tab.call("fill", selector="#key", value="dummy-Zr81")
    tab.fails("fill", selector="#missing", value="dummy-Zr81")
    tab.fails("fill", selector="#key", value="dummy-Zr81", frame=[1])
    stored = [path.read_text() for path in home.path.iterdir() if path.is_file()]
    assert not any("dummy-Zr81" in text or tab.receipt in text for text in stored)


def test_the_hub_does_not_inherit_its_starters_secrets(new_home):
    home = new_home()
    home.agent(**variables("example.com"))
    assert not [name for name in psutil.Process(home.hub_pid).environ() if "SECRET_LOGIN" in name]


def test_a_bare_host_means_https_and_bad_variables_name_their_cause():
    patterns = secrets_in(variables(" Example.com, localhost:3000 "))["LOGIN"]["origins"]
    urls = ["https://example.com", "http://localhost:3000", "http://example.com", "https://www.example.com"]
    assert [covers(patterns, Origin.parse(url)) for url in urls] == [True, True, False, False]
    for given, words in [
        (variables(""), "TABWARDEN_SECRET_LOGIN_ORIGINS"),
        (variables("*"), "every site"),
        (variables("example.com/login"), "path"),
        (variables("example.com", "abc"), "4 to"),
    ]:
        with pytest.raises(TabwardenError, match=words):
            secrets_in(given)


def test_a_logged_exception_is_masked():
    masks = Masks([Mask("{{secret:LOGIN}}", VALUE)])
    record = logging.makeLogRecord({"msg": VALUE, "exc_info": (KeyError, KeyError(VALUE), None)})
    for text in (MaskingFormatter("%(message)s", lambda: masks).format(record), masks.apply(json.dumps(VALUE))):
        assert ("k7Qz" in text, "{{secret:LOGIN}}" in text) == (False, True)
