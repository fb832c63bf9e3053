"""With TABWARDEN_POPUP_PICTURE=docs/popup.png, this also writes the picture in the docs."""

import base64
import io
import os

import pytest
from PIL import Image

from harness.popup import Popup

MARGIN = 24


@pytest.mark.only("chromium", reason="only its DevTools set the colour scheme")
def test_the_popup_fits_and_follows_the_colour_scheme(agent, browser, users_tab, a):
    def page(host, title):
        return a.page(f"<title>{title}</title>").replace("127.0.0.1", f"{host}.localhost")

    agent.open(page("shop", "Order 1042: checkout"))
    agent.open(page("tracker", "A very long title, which goes on well past the edge of the popup"))
    users_tab(page("wiki", "Release checklist"))
    with Popup(browser) as popup:
        popup.share("read-only")
    users_tab(page("mail", "Inbox"))
    with Popup(browser) as popup, browser.devtools() as send:
        popup.shows("Share this tab")
        popup.click("Receipt: Release checklist")
        popup.receipt()
        (target,) = [target for target in send("Target.getTargets")["targetInfos"] if target["url"] == popup.url]
        session = send("Target.attachToTarget", targetId=target["targetId"], flatten=True)["sessionId"]
        send("Page.bringToFront", session)
        measure = "[document.body.scrollWidth, document.body.scrollHeight]"
        width, height = send("Runtime.evaluate", session, expression=measure, returnByValue=True)["result"]["value"]
        assert width == 360 and height <= 600  # Browsers allow a popup no more.
        clip = {"x": 0, "y": 0, "width": width, "height": height, "scale": 2}
        shots = []
        for scheme in "light", "dark":
            send("Emulation.setEmulatedMedia", session, features=[{"name": "prefers-color-scheme", "value": scheme}])
            data = send("Page.captureScreenshot", session, clip=clip)["data"]
            shots.append(Image.open(io.BytesIO(base64.b64decode(data))))
    light, dark = (shot.convert("L").getpixel((4, 4)) for shot in shots)
    assert light > 240 and dark < 50
    if path := os.environ.get("TABWARDEN_POPUP_PICTURE"):
        sheet = Image.new("RGB", (4 * width + 3 * MARGIN, 2 * height + 2 * MARGIN), "#8a979e")
        for place, shot in enumerate(shots):
            sheet.paste(shot, (MARGIN + place * (2 * width + MARGIN), MARGIN))
        sheet.save(path, optimize=True)
