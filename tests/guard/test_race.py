"""With `--full -s`, the first gives the figures in docs/security.md."""

import pytest

from tabwarden.demo.agent import DemoAgent
from tabwarden.demo.race import COMMANDS, DEVICE_INPUT, DOWNLOADS, POPUPS, TRUSTED_INPUT, Race

pytestmark = pytest.mark.timeout(1800)

IN_THE_PAGE = {tool: COMMANDS[tool] for tool in ("evaluate", "fill", "click", "read_page")}


def race(agent, ours, others, redirects, commands, **options):
    tally = agent.portal.call(Race(DemoAgent(agent.client), ours, others, commands, **options).run, redirects)
    print(tally, dict(tally.answered))
    return tally


@pytest.mark.cross_browser
def test_nothing_reaches_the_origin_that_the_page_leaves_for(agent, a, b, sibling, setup, full):
    short, long = (35, 1000) if setup == "chromium" else (21, 300)
    commands = IN_THE_PAGE if setup == "webkit" else COMMANDS  # Its stand-in takes no picture.
    tally = race(agent, a, [b, sibling], long if full else short, commands)
    assert tally.leaks == {}
    assert set(tally.answered) >= set(IN_THE_PAGE)
    assert tally.from_cache > 0


@pytest.mark.cross_browser("firefox", "safari-b")
def test_nothing_reaches_the_origin_that_a_frame_leaves_for(agent, a, b, sibling, full):
    tally = race(agent, a, [b, sibling], 200 if full else 14, IN_THE_PAGE, framed=True)
    assert tally.leaks == {}
    assert tally.answered


@pytest.mark.cross_browser("firefox", "safari-b")
def test_no_device_input_or_file_reaches_the_other_origin(agent, a, b, sibling, home, full):
    (home.cwd / "race.txt").write_text("secret")
    commands = {**DEVICE_INPUT, "upload_file": {"selector": "#file", "filePath": str(home.cwd / "race.txt")}}
    tally = race(agent, a, [b, sibling], 280 if full else 16, commands)
    assert tally.leaks == {}
    assert len(tally.answered) >= (len(commands) if full else 3)


@pytest.mark.cross_browser("firefox", "safari-b")
def test_no_popup_opens_on_the_other_origin_and_none_of_its_downloads_is_told(agent, a, b, sibling, full):
    tally = race(agent, a, [b, sibling], 105 if full else 9, {**DOWNLOADS, **POPUPS})
    assert tally.leaks == {}
    assert tally.answered


@pytest.mark.cross_browser("firefox", "safari-b")
def test_nothing_reaches_the_origin_that_a_filled_popup_leaves_for(agent, a, b, sibling, full):
    tally = race(agent, a, [b, sibling], 112 if full else 8, IN_THE_PAGE, in_popup=True)
    assert tally.leaks == {}
    assert tally.answered


@pytest.mark.only("chromium", reason="trusted input needs the debugger")
def test_no_trusted_input_reaches_the_other_origin(agent, a, b, sibling, full):
    tally = race(agent, a, [b, sibling], 300 if full else 14, TRUSTED_INPUT)
    assert tally.leaks == {}
    assert tally.answered


@pytest.mark.only("chromium", reason="one browser shows that the race can fail")
def test_the_race_is_lost_without_the_second_gate(new_home, new_browser, a, b, sibling):
    home = new_home()
    browser = new_browser(home, start=False)
    for file, check in [
        ("bundles/gate.isolated.js", "!expected || !isExpected(expected)"),
        ("background/documents/page.js", "link.origin !== this.expected.origin"),
    ]:
        source = (browser.extension / file).read_text()
        assert source.count(check) == 1
        (browser.extension / file).write_text(source.replace(check, "false"))
    browser.start()
    agent = home.agent()
    assert any(race(agent, a, [b, sibling], 14, IN_THE_PAGE).leaks for _ in range(10))
