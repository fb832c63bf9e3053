import re

import pytest

from harness.shell import Shell

pytestmark = [pytest.mark.not_in_webkit("the stand-in lacks downloads"), pytest.mark.timeout(300)]

README = "# Engine\n\n- Adds\n  - numbers (whole ones)\n"
LOG = "It fell over.\n"
ACCOUNT = {
    "Username": "ada",
    "Email Address": "ada@example.com",
    "Password": "a horse!",
    "Confirm Password": "a horse!",
}

SHELL_JOB = """
set -e
tabwarden do new_tab --url "$GITEA/user/sign_up"
tabwarden do fill --name Username --value ada
tabwarden do fill --name 'Email Address' --value ada@example.com
tabwarden do fill --name Password --value 'a horse!'
tabwarden do fill --name 'Confirm Password' --value 'a horse!'
tabwarden do click --role button --name 'Register Account'

tabwarden do navigate --url "$GITEA/repo/create"
tabwarden do fill --name 'Repository Name' --value engine
tabwarden do select_option --name License --value MIT
tabwarden do select_option --name 'Issue Labels' --value Default
tabwarden do click --role button --name 'Create Repository'

tabwarden do navigate --url "$GITEA/ada/engine/issues/new"
tabwarden do fill --name Title --value 'It crashes'
tabwarden do select_option --text Labels --value '["bug", "help wanted"]'
tabwarden do upload_file --text 'Drop files' --file-path crash.log
tabwarden do wait_for --quiet
tabwarden do click --role button --name 'Create Issue'
tabwarden do wait_for --url /issues/1

tabwarden do navigate --url "$GITEA/ada/engine/_edit/main/README.md"
tabwarden do fill --role textbox --name 'Editor content' --value @README.md
tabwarden do click --role button --name 'Commit Changes'
tabwarden do wait_for --url /src/branch/main
tabwarden do end
"""


@pytest.fixture
def server(gitea, home):
    (home.cwd / "crash.log").write_text(LOG)
    return gitea()


def assert_job_done(server):
    assert server.read("/ada/engine/raw/branch/main/LICENSE").startswith(b"MIT License")
    assert server.read("/ada/engine/raw/branch/main/README.md").decode() == README
    [issue] = server.api("/repos/ada/engine/issues")
    assert issue["title"] == "It crashes"
    assert [label["name"] for label in issue["labels"]] == ["bug", "help wanted"]
    assert [server.read(f"/attachments/{asset['uuid']}").decode() for asset in issue["assets"]] == [LOG]


def test_register_make_a_repository_file_an_issue_and_edit_the_readme(server, agent):
    tab = agent.open(server.url + "/user/sign_up")
    tab.call("fill_form", fields=[{"name": name, "value": value} for name, value in ACCOUNT.items()])
    tab.call("click", role="button", name="Register Account")

    tab.call("navigate", url=server.url + "/repo/create")
    tab.call("fill", name="Repository Name", value="engine")
    tab.call("select_option", name="License", value="MIT")
    tab.call("select_option", name="Issue Labels", value="Default")
    tab.call("click", role="button", name="Create Repository")

    # The site's menu and the repository's both have this link.
    refusal = tab.fails("click", role="link", name="Issues")
    tab.call("click", ref=re.search(r'ref=(\S+) link "Issues" href="/ada/engine/issues"', refusal.text)[1])
    tab.call("click", role="link", name="New Issue")
    tab.call("fill", name="Title", value="It crashes")
    tab.call("select_option", text="Labels", value=["bug", "help wanted"])
    tab.call("upload_file", text="Drop files", filePath="crash.log")
    tab.call("wait_for", quiet=True)
    tab.call("click", role="button", name="Create Issue")
    tab.call("wait_for", url="/issues/1")

    tab.call("click", role="link", name="Code")
    tab.call("click", selector="#repo-files-table", role="link", name="README.md")
    tab.call("click", role="link", name="Edit File")
    # The editor's code is large, and can take longer than an action waits by default.
    tab.call("fill", role="textbox", name="Editor content", value=README, timeout=30_000)
    tab.call("click", role="button", name="Commit Changes")
    tab.call("wait_for", url="/src/branch/main")
    assert_job_done(server)


def test_a_shell_script_does_the_same_job(server, home):
    (home.cwd / "README.md").write_text(README)
    Shell(home, home.cwd, GITEA=server.url).script(SHELL_JOB)
    assert_job_done(server)
