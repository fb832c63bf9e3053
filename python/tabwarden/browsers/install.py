"""Installation steps for each browser, updating a build, and packaging the Safari app."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tabwarden.browsers.build import build_extension
from tabwarden.browsers.find import find_browser
from tabwarden.browsers.folders import existing_build
from tabwarden.core import __version__
from tabwarden.errors import TabwardenError
from tabwarden.state.pairings import Pairing
from tabwarden.state.ports import bridge_ports

APP = "Tabwarden"
OLDEST_MACOS = "13.0"
"""The oldest macOS that has Safari 18.4. Apple's packager would default to the version of Xcode's SDK."""

ALLOW_SITES = "In Settings > Extensions, turn Tabwarden on, and choose 'Always Allow on Every Website'."
# Safari starts an extension's background only just after its own launch, or for an event.
WAKE = "If it does not connect, switch tabs once, which starts the extension."
PIN = "Pin Tabwarden's button to the toolbar, from the puzzle piece there. Its badge shows when an agent asks you."
KEEP_BUTTON = (
    "Keep Tabwarden's button in the toolbar (View > Customize Toolbar). Its badge shows when an agent asks you."
)
HIDDEN = "That folder is hidden. To paste its path in the dialog, press Command-Shift-G, or on Linux Control-L."

PAGES = {"chromium": "chrome://extensions", "firefox": "about:debugging#/runtime/this-firefox"}

STEPS = {
    "safari": [
        "In Safari 18.4 or later, open Settings > Advanced, and turn on 'Show features for web developers'.",
        "In Settings > Developer, turn on 'Allow unsigned extensions', and click 'Add Temporary Extension'.",
        "Choose this folder: {path}",
        ALLOW_SITES,
        KEEP_BUTTON,
        WAKE,
        "Safari drops a temporary extension when it quits, and after a day. To keep it, set up with --app.",
    ],
    "app": [
        "In Safari, open Settings > Advanced, and turn on 'Show features for web developers'.",
        "In Settings > Developer, turn on 'Allow unsigned extensions'. Safari turns it off whenever it quits.",
        "Open this app once: {path}",
        ALLOW_SITES,
        KEEP_BUTTON,
        WAKE,
        "If Safari does not list Tabwarden, sign the app: set up again with --team and your Apple team's id.",
    ],
    "signed app": ["Open this app once: {path}", ALLOW_SITES, KEEP_BUTTON, WAKE],
    "chromium": [
        f"Open {PAGES['chromium']}, and turn on 'Developer mode'.",
        "Click 'Load unpacked', and choose this folder: {path}",
        PIN,
    ],
    "firefox": [
        f"Open {PAGES['firefox']}, and click 'Load Temporary Add-on'.",
        "Choose this file: {path}/manifest.json",
        PIN,
        "Firefox drops a temporary add-on when it quits. To keep it, sign a build made with --shared.",
    ],
}


def page_opener(platform: str) -> list[str] | None:
    """The command that shows the browser's page of extensions. Safari's settings have no address."""
    if platform not in PAGES:
        return None
    try:
        program = Path(find_browser(platform).path)
    except TabwardenError:
        return None
    if sys.platform == "darwin":
        app = next((folder for folder in program.parents if folder.suffix == ".app"), None)
        if app:
            return ["open", "-a", str(app), PAGES[platform]]
    elif not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return None
    # Chromium ignores chrome:// URLs on its command line.
    return [str(program), PAGES[platform]] if platform == "firefox" else None


def refresh_build(home: Path, pairing: Pairing) -> bool:
    """Brings the folder that `setup` wrote up to this version. Returns whether there is one."""
    if folder := existing_build(home, pairing):
        build_extension(folder, pairing, bridge_ports(home))
    return bool(folder)


def can_reload(pairing: Pairing) -> bool:
    """Whether the extension can reload itself. Safari would mix two versions, and a launched Chromium would disable
    it.
    """
    return pairing.platform != "safari" and not pairing.launched


def update_step(pairing: Pairing, name: str, version: str) -> str:
    cause = f"The extension in {name!r} is version {version}, and Tabwarden is {__version__}."
    if pairing.launched:
        return f"{cause} Open a new tab, which launches the browser again."
    place = PAGES.get(pairing.platform, "Safari's Settings > Extensions")
    return (
        f"{cause} Have the user click Reload for Tabwarden in {place}. For an app or a signed build, they run "
        "`tabwarden setup` as before and install it again."
    )


def package_app(extension: Path, folder: Path, team: str | None) -> Path:
    """Wraps the Safari build in an app, with Apple's tools, and returns the app. Without a team it is signed ad hoc."""
    if not shutil.which("xcrun"):
        raise TabwardenError("--app needs macOS with Xcode. Leave it out for a temporary extension.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tools = ("safari-web-extension-packager", "safari-web-extension-converter")  # The second is its older name.
    packager = next((tool for tool in tools if _run("xcrun", "--find", tool).returncode == 0), None)
    if not packager:
        raise TabwardenError(
            "--app needs the whole of Xcode. Install it, and run `sudo xcode-select --switch /Applications/Xcode.app`."
        )
    # The app's own identifier is made from its name, and must be a prefix of the extension's.
    identifier = f"local.tabwarden.{re.sub(r'[^a-z0-9]+', '-', f'for-{folder.name.lower()}')}.{APP}"
    package = ["xcrun", packager, str(extension), "--project-location", str(folder), "--app-name", APP]
    package += ["--bundle-identifier", identifier]
    package += ["--macos-only", "--swift", "--copy-resources", "--no-open", "--no-prompt", "--force"]
    build = ["xcodebuild", "-project", str(folder / APP / f"{APP}.xcodeproj"), "-scheme", APP]
    build += ["-configuration", "Release", "-derivedDataPath", str(folder / "build")]
    if team:
        build += ["-allowProvisioningUpdates", f"DEVELOPMENT_TEAM={team}", "CODE_SIGN_IDENTITY=Apple Development"]
    else:
        build += ["CODE_SIGN_IDENTITY=-", "CODE_SIGNING_REQUIRED=NO"]
    build += [f"MACOSX_DEPLOYMENT_TARGET={OLDEST_MACOS}", "build"]
    for command in package, build:
        if (done := _run(*command)).returncode:
            raise TabwardenError(
                f"`{' '.join(command[:2])}` failed. Its output ended with:\n{done.stdout[-1500:].strip()}"
            )
    app = folder / "build/Build/Products/Release" / f"{APP}.app"
    if not app.exists():
        raise TabwardenError(f"Xcode left no app at {app}. Open the project in {folder}, and build it there.")
    return app


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
