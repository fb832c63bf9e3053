"""What exceeds a limit is counted, cut or refused at once, and never lost in silence."""

import json

import pytest

FLOOD = "await Promise.all(Array.from({length: 5010}, (_, n) => fetch('/mocked/' + n))); 0"


@pytest.mark.not_in_webkit("the stand-in carries no capture over to the next page")
def test_network_capture_counts_the_requests_that_it_drops(visit, a, home):
    tab = visit("")
    tab.call("start_network_capture")
    tab.call("mock_route", urlPattern="/mocked/", response={"status": 204})
    tab.js(FLOOD)
    assert "10 older requests were dropped" in tab.call("network_details").notes
    tab.call("navigate", url=a.page(""))
    tab.js("await fetch('/later'); 0")
    saved = tab.call("network_details", path="flood.har")
    assert "11 older requests were dropped" in saved.notes
    assert len(json.loads((home.cwd / "flood.har").read_text())["log"]["entries"]) == 5000
    tab.call("clear_network")
    assert tab.call("network_details").notes == ""


@pytest.mark.not_in_webkit("the stand-in carries no capture over to the next page")
def test_network_capture_counts_the_bodies_that_it_drops(visit, a):
    tab = visit("")
    tab.call("start_network_capture")
    tab.js(f"for (const _ of 'abc') await (await fetch('{a.page('x' * 400_000)}')).text()")
    tab.call("navigate", url=a.page(""))
    assert "bodies of 1 older requests were dropped" in tab.call("network_details", path="bodies.har").notes


@pytest.mark.cross_browser("firefox")
def test_a_result_too_large_to_send_is_refused_at_once(visit):
    tab = visit("<script>runs = 0</script>")
    refusal = tab.fails("evaluate", script="runs++; 'x'.repeat(70_000_000)")
    assert "over the limit" in refusal.text
    assert tab.js("runs") == 1


def test_a_huge_page_gives_its_first_part(visit):
    tab = visit("<script type=text/plain id=data></script>")
    tab.js("data.textContent = 'word '.repeat(5_000_000) + 'end'; 0")
    first = tab.call("read_page", selector="#data", maxLength=100).text
    assert first == "word " * 20 + "\n[Cut at 100 of 25000003 characters. For the rest, pass offset: 100.]"
    assert tab.call("read_page", selector="#data", offset=25_000_000).text == "end"
    tab.js("data.textContent = 'word '.repeat(14_000_000); 0")
    reply = tab.call("read_page", selector="#data", maxLength=100)
    assert reply.text.startswith("word " * 20)
    assert "70000000 characters" in reply.notes
