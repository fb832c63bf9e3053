import pytest

from harness.browser import keep_firefox_on_loopback
from tabwarden.browsers.launch import LaunchedBrowser


@pytest.mark.only("firefox", reason="it launches Firefox")
def test_firefox_is_launched_and_ends_with_the_hub(setup, new_home, a):
    home = new_home(TABWARDEN_BROWSER_FLAGS="")
    keep_firefox_on_loopback(home.path / "launched/launched-firefox/profile")
    agent = home.agent("--launch", "firefox", "--headless")
    assert "Firefox" in agent.open(a.page("")).js("navigator.userAgent")
    assert "launched-firefox: connected and answering" in agent.call("doctor").text
    assert "nothing was reloaded" in agent.fails("reload_extension").text
    home.close()
    assert LaunchedBrowser(home.path, "launched-firefox").process() is None
