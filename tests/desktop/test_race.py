"""With `--full -s`, the first gives the figures in docs/security.md."""

import pytest

from harness.browser import Browser
from tabwarden.demo.agent import DemoAgent
from tabwarden.demo.race import TRUSTED_INPUT, Race

pytestmark = [
    pytest.mark.cross_browser("firefox"),
    pytest.mark.only("firefox", "safari", reason="Chromium sends trusted input through its debugger"),
    pytest.mark.timeout(1800),
]

# Text goes out in parts, so that some is nearly always on its way.
COMMANDS = {**TRUSTED_INPUT, "native_type": {"selector": "#field", "value": "secret" * 10}}
BRACKET = {
    "page/input/shield.js": "if (!event.isTrusted) return;",
    "bundles/shield.isolated.js": "if (!event.isTrusted) return;",
    "bundles/trusted.isolated.js": "while (Date.now() < holdUntil);",
}


def race(agent, ours, others, redirects, commands=COMMANDS, **options):
    racing = Race(DemoAgent(agent.client), ours, others, commands, after_input=True, **options)
    tally = agent.portal.call(racing.run, redirects)
    print(tally, dict(tally.answered), dict(tally.leaks))
    return tally


def test_no_input_reaches_the_origin_that_the_page_leaves_for(agent, a, b, sibling, full):
    tally = race(agent, a, [b, sibling], 200 if full else 8)
    assert tally.leaks == {}
    assert tally.from_cache > 0
    assert set(tally.answered) == set(COMMANDS) or not full


def test_no_input_reaches_the_origin_that_a_frame_leaves_for(agent, a, b, sibling, full):
    tally = race(agent, a, [b, sibling], 56 if full else 4, framed=True)
    assert tally.leaks == {}
    assert tally.answered.keys() >= (COMMANDS.keys() if full else {"native_keyboard"})


@pytest.mark.slow
def test_the_race_is_lost_without_the_bracket(new_home, setup, display, a, b, sibling, tmp_path, request):
    home = new_home(TMPDIR=str(tmp_path))
    browser = Browser(home, setup, display=display)
    request.addfinalizer(browser.close)
    for file, line in BRACKET.items():
        source = (browser.extension / file).read_text()
        assert source.count(line) == 1
        (browser.extension / file).write_text(source.replace(line, "return;"))
    browser.start()
    agent = home.agent()
    assert any(race(agent, a, [b, sibling], 28).leaks for _ in range(7))
