"""The extension's popup, opened behind the user's tab so that their tab stays the one in front."""

import re

from harness import eventually


class Popup:
    def __init__(self, browser):
        self._browser = browser
        self.url = browser.api("runtime.getURL", "popup/popup.html")
        self._tab = browser.api("tabs.create", {"url": self.url, "active": False})["id"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._browser.api("tabs.remove", self._tab)

    def _once(self, condition):
        return eventually(lambda: (seen := self._browser.do("inPopup", {})) and condition(seen) and seen, timeout=30)

    def shows(self, text):
        """All of its text, once that includes `text`."""
        return self._once(lambda seen: text in seen["text"])["text"]

    def click(self, name, typing=None):
        self._once(lambda seen: name in seen["controls"])
        assert self._browser.do("inPopup", {"click": name, "type": typing})

    def receipt(self):
        return re.search(r'"receipt":"(.*)"', self._once(lambda seen: seen.get("invitation"))["invitation"])[1]

    def share(self, how):
        self.click(f"Share this tab {how}")
        return self.receipt()
