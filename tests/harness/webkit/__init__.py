"""The Safari build in real WebKit, for the tools that work within one page."""

import functools
import re
import shutil
import subprocess
from pathlib import Path

FOLDER = Path(__file__).parent
# Only the system's Python has the distribution's bindings.
PYTHON = "/usr/bin/python3"
LACK = re.compile(r"the WebKit stand-in lacks [\w. ]*\w")
NEEDS = "WebKit is absent: `apt install gir1.2-webkit2-4.1 python3-gi xvfb xauth`"

# These test the browser's API, and there they would test only our stand-in for it.
OF_THE_BROWSER = {"test_capture", "test_contract", "test_navigation", "test_tabs"}
DIFFERENCES = {
    "test_a_click_waits_for_the_page_that_it_leads_to[script]": "this WebKit has no Navigation API to say so",
    "test_a_click_is_answered_when_its_page_is_too_busy_to_say_goodbye[script]": "it too needs the Navigation API",
    "test_links_that_scripts_make_or_take_over": "its page needs the Navigation API",
    "test_a_form_from_another_origin_is_read_and_clicked_by_naming_its_frame": "the stand-in lacks frames",
    "test_acts_on_a_page_that_allows_no_scripts[sandbox allow-forms]": "the host can run no script there",
    "test_metadata_links_images_and_the_summary": "WebKit gives an SVG's drawn size as its natural one",
    "test_style_audits_read_what_was_written": "it expects to be told that the browser is not Safari",
    "test_read_page_gives_the_drawn_text": "WebKit's innerText has one more blank line after a heading",
}


@functools.cache
def is_installed():
    probe = [PYTHON, "-c", "import gi; gi.require_version('WebKit2', '4.1')"]
    return bool(shutil.which("xvfb-run") and shutil.which(PYTHON)) and not subprocess.call(
        probe, stderr=subprocess.PIPE
    )


def can_run(test):
    is_on_a_page = test.path.parent.name == "tools" and test.path.stem not in OF_THE_BROWSER
    return is_on_a_page and "new_browser" not in test.fixturenames


def obstacle_to(test):
    return DIFFERENCES.get(test.name) if is_installed() else NEEDS


def command_for(extension):
    """Adds the stand-in's API to a build, and gives the command that runs it."""
    shutil.copytree(FOLDER, extension / "webkit", dirs_exist_ok=True)
    with (extension / "webkit/api.js").open("a") as api:
        api.write(f"globalThis.manifest = {(extension / 'manifest.json').read_text()};")
    # There is no GPU to draw with.
    settings = ["WEBKIT_DISABLE_COMPOSITING_MODE=1", "NO_AT_BRIDGE=1"]
    display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1400x900x24"]
    return [shutil.which("env"), *settings, *display, PYTHON, str(FOLDER / "host.py"), str(extension)]
