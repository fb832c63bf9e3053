"""Tokens and pages cross a network only over TLS, unless the user says otherwise. No test here leaves loopback."""

import argparse
from contextlib import closing
from types import SimpleNamespace

import pytest

from harness.fleet import Nats
from tabwarden.errors import TabwardenError
from tabwarden.fleet import connection
from tabwarden.mcp.http import settings
from tabwarden.state.tokens import Tokens


def test_plain_http_is_not_served_to_a_network(tmp_path, monkeypatch):
    listening = []
    bound = SimpleNamespace(getsockname=lambda: ("192.0.2.1", 9225), listen=listening.append)
    monkeypatch.setattr(settings, "_bind", lambda _host, _port: bound)
    Tokens(tmp_path).add("ada")
    settings.add_http_arguments(parser := argparse.ArgumentParser())
    flags = ["--http", "--host", "192.0.2.1"]
    with pytest.raises(TabwardenError, match=r"--tls-cert.*--no-tls"):
        settings.listen(parser.parse_args(flags), tmp_path)
    assert not listening
    assert settings.listen(parser.parse_args([*flags, "--no-tls"]), tmp_path)[1]["url"] == "http://192.0.2.1:9225/mcp"


def test_a_nats_server_on_another_machine_must_offer_tls(tmp_path, monkeypatch, portal):
    monkeypatch.setattr(connection, "is_loopback", lambda _host: False)
    with closing(Nats(tmp_path, "authorization { token: s3cret }\ntrace: true")) as nats:
        url = f"s3cret@{nats.address}"
        with pytest.raises(TabwardenError, match=r"offers no TLS.*--nats-no-tls"):
            portal.call(connection.Connector({"url": url}, "refused").connect)
        portal.call(connection.close, portal.call(connection.Connector({"url": url, "no_tls": True}, "plain").connect))
    log = (tmp_path / "nats.log").read_text()
    assert "plain" in log and "refused" not in log
