"""The Python API, as a program uses it."""

import asyncio
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tabwarden
from tabwarden.demo.site import Response
from tabwarden.tools.catalog import select_tools

ROOT = Path(__file__).parents[2]


@pytest.fixture
def drive(home, browser):
    async def run(program, *url, **settings):
        async with tabwarden.connect(*url, **(settings or {"env": home.env})) as connected:
            return await program(connected)

    return lambda program, *url, **settings: asyncio.run(run(program, *url, **settings))


def test_results_are_data_and_whole(drive, a, tmp_path):
    async def program(browser):
        async with await browser.new_tab(a.page("<input id=name><input type=file><a href=/x>X</a>")) as tab:
            await tab.fill(selector="#name", value="Ada")
            scripts = ["1 + 1", "'2'", "null", "undefined", "[true, {a: 1.5}]", "document.querySelector('input').value"]
            assert [await tab.evaluate(each) for each in scripts] == [2, "2", None, None, [True, {"a": 1.5}], "Ada"]
            assert await tab.evaluate("'é'.repeat(2_500_000)") == "é" * 2_500_000
            assert (await tab.evaluate("'abcdef'", max_length=2)).startswith("ab\n[Cut")
            await tab.set_session_storage(key="k", value="v")
            assert await tab.session_storage() == {"k": "v"}
            assert (await tab.screenshot()).startswith(b"\xff\xd8")
            (file := tmp_path / "note.txt").write_text("Note")
            await tab.upload_file(selector="[type=file]", file_path=[file])
            assert await tab.evaluate("document.querySelector('[type=file]').files[0].text()") == "Note"
        assert await browser.list_tabs() == []

    drive(program)


@pytest.mark.parametrize("way", ["hub", "http"])
def test_a_tab_follows_its_own_navigations_and_no_others(drive, server, tokens, a, b, way):
    async def program(browser):
        opener = a.page(f"<a href={a.page('<title>Popup</title>')} target=_blank onclick='alert(1)'>Open</a>")
        async with await browser.new_tab(b.page("")) as tab:
            first = tab.receipt
            await tab.navigate(opener)
            assert tab.receipt != first
            await tab.click(text="Open")
            assert {event.kind for event in tab.events} == {"dialog", "popup"}
            async with tab.popups[0] as popup:
                assert await popup.evaluate("document.title") == "Popup"
                await popup.close_tab()
            await tab.evaluate(f"document.links[0].outerHTML = '<a href={b.page('')}>Leave</a>'; ({{receipt: 'x'}})")
            await tab.click(text="Leave")
            with pytest.raises(tabwarden.Refused) as refused:
                await tab.evaluate("1")
            assert (refused.value.check, refused.value.tool) == ("moved", "safari_evaluate")
            await tab.get_receipt()
            assert await tab.evaluate("origin") == b.origin

    drive(program, server.url, token=tokens["first"]) if way == "http" else drive(program)


def test_failures_are_exceptions_of_their_kind(drive, a):
    async def program(browser):
        with pytest.raises(tabwarden.Failed, match="401"):
            await browser.new_tab(a.route(Response("", 401, {"WWW-Authenticate": "Basic"})))
        assert await browser.list_tabs() == []
        async with await browser.new_tab(a.page("")) as tab:
            with pytest.raises(tabwarden.Failed) as failed:
                await tab.run_script([{"action": "evaluate", "args": {"script": each}} for each in ("1", "missing")])
            assert (type(failed.value), failed.value.value[0]["result"]) == (tabwarden.Failed, 1)
            await tab.evaluate("new Promise(() => {})", timeout=50)

    with pytest.raises(tabwarden.OutcomeUnknown):
        drive(program)


def test_a_hub_that_dies_under_a_call_leaves_its_outcome_unknown(new_home):
    home = new_home()

    async def program():
        async with tabwarden.connect(env=home.env) as browser:
            waiting = asyncio.create_task(browser.wait(ms=60_000))
            await browser.wait(ms=0)
            await browser.wait(ms=0)
            await asyncio.to_thread(home.stop_hub, signal.SIGKILL)
            with pytest.raises(tabwarden.OutcomeUnknown):
                await waiting
            assert await browser.list_tabs() == []

    asyncio.run(program())


def test_a_connection_that_cannot_be_made_names_its_cause(drive, server, home, capfd):
    for url, settings, words in [
        ([server.url], {"token": "wrong"}, "token"),
        ([server.url], {"headless": True}, "Leave out `headless`"),
        ([], {"env": home.env, "policy": "missing.toml"}, "stderr"),
    ]:
        with pytest.raises(tabwarden.TabwardenError, match=words):
            drive(None, *url, **settings)
    with pytest.raises(TypeError, match="headles"):
        drive(None, headles=True)


def test_every_tool_is_a_method():
    methods = {f"safari_{name}" for kind in (tabwarden.Browser, tabwarden.Tab) for name in dir(kind)}
    assert set(select_tools("all")) - methods == set()


def test_the_manual_and_the_examples_run(new_home, a):
    home = new_home()

    def run(*words):
        done = subprocess.run([sys.executable, *words], env=home.env, capture_output=True, text=True, timeout=200)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    manual = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert run("-c", manual, a.page("<input id=name>")) == "{'name': 'Ada', 'total': 2}\n"
    links = "".join(f"<a href=/crawled/{number}#top>Next</a>" for number in range(40))
    pages = {a.page(f"<title>{number}</title>{links}", f"/crawled/{number}"): str(number) for number in range(40)}
    lines = run(ROOT / "examples/crawl.py", next(iter(pages))).splitlines()
    assert sorted(line.split("\t") for line in lines) == sorted(map(list, pages.items()))
