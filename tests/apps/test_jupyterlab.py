import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from harness import eventually

pytestmark = [
    pytest.mark.skipif(not find_spec("jupyterlab"), reason="JupyterLab is absent: install the dependency group `apps`"),
    pytest.mark.not_in_webkit("the stand-in lacks popups and downloads"),
    pytest.mark.timeout(400),
]

# Its own files, with terminals, and without a look at the internet.
FLAGS = [
    "--core-mode",
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port={port}",
    "--ServerApp.port_retries=0",
    "--IdentityProvider.token=for-tests",
    "--ServerApp.root_dir=files",
    "--ServerApp.jpserver_extensions=jupyter_server_terminals=True",
    "--ServerApp.terminado_settings=shell_command=['sh']",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
]
SLOW_MS = 90_000


@pytest.fixture
def files(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


@pytest.fixture
def lab(serve, files, tmp_path):
    own = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")}
    own["NODE_DISABLE_COMPILE_CACHE"] = "1"  # It runs npm, which would leave a temporary folder.
    return serve(sys.executable, "-m", "jupyterlab", *FLAGS, **own) + "/lab?token=for-tests"


def holds(path, text):
    return eventually(lambda: path.exists() and path.read_text() == text, timeout=SLOW_MS / 1000)


def test_upload_run_a_cell_run_a_command_and_download(lab, files, agent, home, ref):
    tab = agent.open(lab)
    tab.call("wait_for", text="Terminal", timeout=SLOW_MS)

    (home.cwd / "numbers.txt").write_text("20 22")
    tab.call("upload_file", ref=ref(tab, "button", "Upload Files"), filePath="numbers.txt")
    holds(files / "numbers.txt", "20 22")
    # It opens what was uploaded, in front of the launcher.
    tab.call("wait_for", text="20 22", timeout=SLOW_MS)

    tab.call("click", role="tab", name="Launcher")
    tab.call("click", selector=".jp-LauncherCard[data-category=Notebook]")
    tab.call("wait_for", text="Idle", timeout=SLOW_MS)
    code = "print(sum(map(int, open('numbers.txt').read().split())), file=open('sum.txt', 'w', 1)); 'ok' * 3"
    tab.call("fill", selector=".jp-Notebook .cm-content", value=code)
    tab.call("press_key", key="Shift+Enter")
    holds(files / "sum.txt", "42\n")
    tab.call("wait_for", text="okokok", timeout=SLOW_MS)

    tab.call("click", ref=ref(tab, "button", "New Launcher"))
    tab.call("click", ref=ref(tab, "button", "Terminal"))
    # It drops keys until it is connected, and then it gets its name.
    tab.call("wait_for", text="Terminal 1", timeout=SLOW_MS)
    # It appends, so a command that ran twice would show.
    command = f'cd {files} && echo "Sum: $(cat sum.txt)" >> result.txt'
    tab.call("type_text", ref=ref(tab, "textbox", "Terminal input"), text=command)
    tab.call("press_key", key="Enter")
    holds(files / "result.txt", "Sum: 42\n")

    tab.call("click", ref=ref(tab, "button", "Refresh the file browser"))
    tab.call("wait_for", selector=".jp-DirListing-item[title*='result.txt']")
    tab.call("click", button="right", selector=".jp-DirListing-item[title*='result.txt']")
    tab.call("click", ref=ref(tab, "menuitem", "Download"))
    saved = tab.call("wait_for_download", path="result.txt").json
    assert Path(saved["path"]).read_bytes() == (files / "result.txt").read_bytes() == b"Sum: 42\n"
