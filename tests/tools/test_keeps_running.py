"""A held tab is hidden, and a browser slows, freezes and discards such tabs."""

import pytest

from harness import eventually
from harness.popup import Popup

# A hidden tab runs its timers once a second, so fifty steps would take most of a minute.
STEPS = "n = 0; step = () => ++n === 50 && fetch('/fifty')"
TIMERS = {
    "interval": "setInterval(step, 10)",
    "chain": "(function next() { step(); setTimeout(next, 10) })()",
}


@pytest.mark.not_in_webkit("the stand-in runs no script ahead of a page's own")
@pytest.mark.parametrize("start", ["first script", "click"])
@pytest.mark.parametrize("timer", TIMERS)
@pytest.mark.cross_browser("firefox", "safari-b", "webkit")
def test_timers_keep_their_pace_between_commands(visit, a, timer, start):
    if start == "click":
        visit(f"<script>{STEPS}</script><button onclick='{TIMERS[timer]}'>Go</button>").call("click", text="Go")
    else:
        visit(f"<script>{STEPS}; {TIMERS[timer]}</script>")
    eventually(lambda: a.seen("/fifty"), 10)


def test_timers_run_once_in_order_and_never_early(visit):
    log = visit("").js("""const log = [], start = performance.now()
        const note = (name, ms) => log.push(performance.now() - start >= ms - 1 ? name : `${name} early`)
        setTimeout(note, 120, 'last', 120)
        setTimeout(() => { note('first', 40); Promise.resolve().then(() => log.push('its promise')) }, 40)
        setTimeout(note, 40, 'second', 40)
        clearInterval(setTimeout(note, 50, 'cancelled', 0))
        const once = setInterval(() => { note('interval', 80); clearTimeout(once) }, 80)
        await new Promise(resolve => setTimeout(resolve, 1300))  // The browser's own turn has come by then.
        log""")
    assert log == ["first", "its promise", "second", "interval", "last"]


@pytest.mark.only("chromium", "firefox", reason="Safari has no tab groups for extensions")
@pytest.mark.cross_browser("firefox")
def test_a_tab_goes_on_in_a_collapsed_group(agent, a, browser):
    url = a.page("<input><script>document.onresume = () => fetch('/resumed')</script>")
    tab = agent.open(url)
    group = eventually(lambda: max(browser.tabs(url)[0]["groupId"], 0))
    browser.api("tabGroups.update", group, {"collapsed": True})
    if browser.build == "chromium":
        eventually(lambda: a.seen("/resumed"), 15)
    tab.call("fill", selector="input", value="typed")
    assert tab.js("document.querySelector('input').value") == "typed"
    assert browser.api("tabGroups.get", group)["collapsed"]


@pytest.mark.only("chromium", "firefox", reason="Safari gives extensions no say in it")
def test_a_tab_is_not_discarded_until_the_user_has_it_back(agent, a, browser):
    url = a.page("<title>Kept</title>")
    agent.open(url)
    eventually(lambda: not browser.tabs(url)[0]["autoDiscardable"])
    with Popup(browser) as popup:
        popup.click("Take back: Kept")
        popup.shows("No tabs")
    eventually(lambda: browser.tabs(url)[0]["autoDiscardable"])
    browser.api("tabs.remove", browser.tabs(url)[0]["id"])
