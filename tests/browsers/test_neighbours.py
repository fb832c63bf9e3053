import json

import pytest

from harness import eventually

ADD_FRAME = """
const frame = Object.assign(document.createElement("iframe"), { src: chrome.runtime.getURL("frame.html") });
frame.onload = () => (document.title = "Joined");
document.body.append(frame);
"""


@pytest.mark.only("chromium", reason="the conflict is with Chromium's debugger")
def test_work_goes_on_beside_another_extensions_frame(new_home, new_browser, a, tmp_path):
    everywhere = ["http://127.0.0.1/*"]
    manifest = {
        "manifest_version": 3,
        "name": "Neighbour",
        "version": "1",
        "content_scripts": [{"matches": everywhere, "js": ["add.js"]}],
        "web_accessible_resources": [{"matches": everywhere, "resources": ["frame.html"]}],
    }
    for name, text in {"manifest.json": json.dumps(manifest), "add.js": ADD_FRAME, "frame.html": "Neighbour"}.items():
        (tmp_path / name).write_text(text)
    home = new_home()
    new_browser(home, start=False).start(f"--load-extension={tmp_path}")
    tab = home.agent().open(a.page("<input aria-label=Name>", headers={"Content-Security-Policy": "script-src 'none'"}))
    eventually(lambda: tab.js("document.title") == "Joined")
    assert 'textbox "Name"' in tab.call("snapshot").text
    tab.call("type_text", selector="input", text="typed")
    assert tab.js("document.querySelector('input').value") == "typed"
    picture = tab.attempt("screenshot")
    assert not picture.is_error or "different extension" in picture.text
