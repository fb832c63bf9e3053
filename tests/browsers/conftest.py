import pytest

from harness import eventually


@pytest.fixture
def users_tab(browser):
    """Opens tabs as the user would, in front, and gives their numbers."""
    opened = []

    def open_tab(url, **options):
        opened.append(number := browser.api("tabs.create", {"url": url, **options})["id"])
        eventually(lambda: (tab := browser.api("tabs.get", number))["status"] == "complete" and tab["url"] == url)
        return number

    yield open_tab
    browser.api("tabs.remove", [tab["id"] for tab in browser.tabs() if tab["id"] in opened])
