"""A plain click's popup is the browser's own, or a tab that stands in for it and says so."""

import re

import pytest

from harness import eventually

pytestmark = pytest.mark.not_in_webkit("the stand-in lacks windows, and the registered scripts that a popup needs")

STANDS_IN = "a tab stands in for it"
HEARING = "<script>got = []; onmessage = e => got.push([e.data, e.origin, e.source === w])</script>"


def popup_of(agent, reply):
    [receipt] = re.findall(r"receipt: ([\w-]+)", reply.notes)
    return agent.holding(receipt)


def opening(url, name="", then=""):
    return f"""<button onclick="w = open('{url}', '{name}', 'width=300'); {then}">Open</button>{HEARING}"""


@pytest.mark.cross_browser("firefox", "safari-b")
def test_a_popup_talks_to_its_opener_and_closes(visit, agent, a, b, browser):
    url = b.page(f"""<script>onmessage = e => e.source.postMessage(e.data + ' ' + e.origin, e.origin)
        opener.postMessage({{ready: true}}, '*')</script>
        <button onclick="opener.postMessage('wrong', '{b.origin}'); opener.postMessage('token', '{a.origin}');
          window.close()">Allow</button>""")
    tab = visit(opening(url, "login"))
    front = browser.api("tabs.query", {"active": True})[0]["id"]
    reply = tab.call("click", text="Open")
    assert (STANDS_IN in reply.notes) == (browser.build != "chromium")
    popup = popup_of(agent, reply)
    assert popup.js("window.name") == "login"
    assert tab.js("w.closed") is False
    assert tab.js("(() => { try { return w.location.href } catch (e) { return e.name } })()") == "SecurityError"
    tab.js(f"w.postMessage('not for it', '{a.origin}'); w.postMessage('ping', '{b.origin}')")
    eventually(lambda: tab.js("got.length") == 2)
    assert popup.call("click", text="Allow").notes == "The page closed its tab."
    eventually(lambda: tab.js("w.closed"))
    assert tab.js("got") == [[data, b.origin, True] for data in [{"ready": True}, f"ping {a.origin}", "token"]]
    assert browser.api("tabs.query", {"active": True})[0]["id"] == front


def test_a_sign_in_comes_back_to_a_page_that_calls_its_opener(visit, agent, a, b):
    back = a.page("<script>opener.finish(window, location.search); opener.out.value = 'set'</script>")
    url = b.page(f"""<a href='{back}?code'>Allow</a><script>
        try {{ opener.finish(window, 'forged') }} catch {{}}</script>""")
    tab = visit(f"""{opening("", "sso", f"fetch('/').then(() => w.location = '{url}')")}<input id=out><script>
        function finish(popup, code) {{ got.push([popup === w, popup.name, code, popup.location.href]) }}</script>""")
    tab.call("click", text="Open")
    assert url in agent.call("wait_for_new_tab", urlContains=b.origin).text
    agent.call("click", text="Allow")
    eventually(lambda: tab.js("out.value") == "set")
    assert tab.js("got") == [[True, "sso", "?code", f"{back}?code"]]
    tab.js("w.close()")
    eventually(lambda: len(agent.call("list_tabs").json) == 1)


@pytest.mark.parametrize(
    "filling",
    [
        "w.document.write('<title>Bill</title><p>Total 5<script>document.body.append(` paid`)</script>');"
        "w.document.close()",
        "w.document.title = 'Bill'; w.document.body.appendChild(w.document.createElement('p')).append('Total 5 paid')",
    ],
    ids=["written", "built"],
)
@pytest.mark.cross_browser("firefox", "safari-b")
def test_a_popup_that_its_opener_fills_has_a_receipt_for_that_origin(visit, agent, a, b, filling):
    tab = visit(opening("", then=filling))
    popup = popup_of(agent, tab.call("click", text="Open"))
    assert "Total 5 paid" in " ".join(popup.call("read_page").json["text"].split())
    assert popup.js("[origin, document.title]") == [a.origin, "Bill"]
    assert "Bill" in agent.call("wait_for_new_tab").text
    tab.js("w.document.open(); w.document.write('<button onclick=this.append(confirm(1))>Again</button>')")
    eventually(lambda: "Again" in popup.call("read_page").text)
    assert "was dismissed" in popup.call("click", text="Again").notes

    away = b.page("Private")
    tab.js(f"w.location = '{away}'; 0")
    b.wait_for(away)
    eventually(lambda: "Tab safety" in popup.attempt("read_page").text)
    refusal = popup.fails("read_page")
    assert "receipt is not valid for this origin" in refusal.text and "Private" not in refusal.text
    popup.call("close_tab")


def test_a_name_means_one_popup_to_scripts_links_and_forms(visit, agent, a, b):
    first, linked, posted = a.page(""), b.page(""), b.page("")
    tab = visit(f"""{opening(first, "side")}<a href={linked} target=side>Link</a>
        <form action={posted} method=post target=side><input name=q value=1><button>Post</button></form>""")
    popup_of(agent, tab.call("click", text="Open"))
    assert f'popup "side" to {linked}' in tab.call("click", text="Link").notes
    eventually(lambda: agent.call("list_tabs").json[-1]["safeUrl"] == linked)
    tab.call("click", text="Post")
    request = b.wait_for(posted)
    assert (request.body, request.headers["Origin"]) == (b"q=1", a.origin)
    assert tab.js("open('', 'side') === w") is True
    assert len(agent.call("list_tabs").json) == 2


def test_a_form_posts_into_a_popup_that_was_opened_for_it(visit, agent, b):
    bank = b.page("<script>opener.postMessage('paid', '*')</script>")
    tab = visit(f"""<form action={bank} method=post target=pay onsubmit="w = window.open('', 'pay')">
        <button>Pay</button></form>{HEARING}""")
    assert f"New tab: {bank}" in tab.call("click", text="Pay").notes
    assert eventually(lambda: tab.js("got")) == [["paid", b.origin, True]]
    assert [request.method for request in b.seen(bank)] == ["POST"]


def test_a_popup_shows_a_blob_and_its_first_dialog_is_answered(visit, agent, a):
    asks = a.page("<script>fetch('/asked-' + confirm('First?'))</script>")
    tab = visit(f"""{opening(asks)}<script>blob = URL.createObjectURL(new Blob(['<p>Made'], {{type: 'text/html'}}))
        </script><button onclick="window.open(blob)">Blob</button>""")
    reply = tab.call("click", text="Open")
    a.wait_for("/asked-false")
    assert '"First?" was dismissed' in reply.notes + popup_of(agent, reply).call("read_page").notes
    assert "New tab: blob:" in tab.call("click", text="Blob").notes


@pytest.mark.cross_browser("firefox", "safari-b")
def test_files_are_posted_to_a_new_tab_or_the_reply_says_how(visit, a, home, browser):
    (home.cwd / "scan.txt").write_text("scanned")
    url = a.page("")
    tab = visit(f"""<form action={url} method=post enctype=multipart/form-data target=_blank>
        <input type=file name=scan><button>Send</button></form>""")
    tab.call("upload_file", selector="input", filePath=str(home.cwd / "scan.txt"))
    reply = tab.call("click", text="Send")
    if "was not sent" in reply.notes:
        assert browser.build != "chromium" and not a.seen(url)
    else:
        assert f"New tab: {url}" in reply.notes and b"scanned" in a.wait_for(url).body


def test_a_page_gets_five_popups_for_an_action_and_a_sandboxed_one_none(visit, agent, a):
    url = a.page("")
    flood = visit("").call("evaluate", script=f"Array.from({{length: 7}}, () => !!open('{url}'))")
    assert (flood.json, flood.notes.count("New tab:")) == ([True] * 5 + [False] * 2, 5)
    caged = visit(opening(url), {"Content-Security-Policy": "sandbox allow-scripts"})
    assert "was blocked" in caged.call("click", text="Open").notes
    assert len(a.seen(url)) == 5


@pytest.mark.only("chromium", reason="elsewhere a tab stands in for the popup")
def test_a_popup_loads_although_its_opener_leaves_at_once(visit, a, b):
    popup, following = b.page(""), a.page("")
    visit(f"""<button onclick="window.open('{popup}'); location = '{following}'">Open</button>""").call(
        "click", text="Open"
    )
    assert b.wait_for(popup).headers["Referer"].startswith(a.origin)


@pytest.mark.only("chromium", reason="elsewhere a tab stands in for the popup")
def test_a_popup_that_is_redirected_at_once_never_loads_its_first_url(visit, agent, a):
    first, second = a.page("<title>First</title>"), a.page("<title>Second</title>")
    tab = visit(f"""<button onclick="window.open('{first}').location = '{second}'">Open</button>""")
    assert popup_of(agent, tab.call("click", text="Open")).js("document.title") == "Second"
