"""One server with a launched browser. It listens on loopback, and serves other machines by `--allow-host`."""

from contextlib import closing
from pathlib import Path

import pytest
from identities.conftest import Launching, bank, engine  # noqa: F401

from harness.http import HttpServer
from tabwarden.state.tokens import Tokens

NO_DNS = {"PYTHONPATH": str(Path(__file__).parent / "resolver")}
REMOTE = "--http", "0", "--allow-host", "tabwarden.example"
PASSWORD = "k7Qz-Xw9p-long"


class Team:
    def __init__(self, home, sites):
        self.home, self._sites = home, sites
        self.tokens = {name: Tokens(home.path).add(name) for name in ("ada", "bob")}
        self.set_policy()

    def set_policy(self, *named, **by_token):
        sections = "".join(f'[tokens.{name}]\ndefault = "allow"\n{rules}\n' for name, rules in by_token.items())
        allowed = [*(site.origin for site in self._sites), *named]
        (self.home.path / "policy.toml").write_text(f'default = "allow"\nallow = {allowed}\n{sections}')

    def connect(self, server):
        self.server = server
        self.ada, self.bob = (server.agent(token) for token in self.tokens.values())


@pytest.fixture(scope="package")
def shared_team(portal, tmp_path_factory, engine, bank):  # noqa: F811
    secret = {"TABWARDEN_SECRET_PASSWORD": PASSWORD, "TABWARDEN_SECRET_PASSWORD_ORIGINS": bank.origin}
    with closing(Launching(portal, tmp_path_factory.mktemp("tokens"), engine, **NO_DNS)) as home:
        team = Team(home, [bank])
        with closing(HttpServer(home, *home.flags, *REMOTE, **secret)) as server:
            team.connect(server)
            yield team


@pytest.fixture
def team(shared_team):
    yield shared_team
    shared_team.set_policy()
    shared_team.ada.close_tabs()
    shared_team.bob.close_tabs()
