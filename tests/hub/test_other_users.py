"""Without a token, HTTP serves only the user who runs it."""

import json
import os
import socket
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from harness.http import ACCEPT, HELLO, bearer, request
from harness.users import needs_root, socket_of_another_user


@needs_root
@pytest.mark.parametrize("flags", [(), ("--http", "0", "--no-token")])
def test_another_user_needs_a_token(home, new_server, tokens, flags):
    server = new_server(home, *flags, SAFARI_MCP_HTTP="1", SAFARI_MCP_HTTP_PORT="0")

    def status(link, headers):
        client = HTTPConnection(urlsplit(server.url).netloc)
        with link:
            link.connect((client.host, client.port))
            client.sock = link
            client.request("POST", "/mcp", json.dumps(request("initialize", HELLO)), {**ACCEPT, **headers})
            with client.getresponse() as answer:
                return answer.status

    assert status(socket.socket(), {}) == 200
    assert status(socket_of_another_user(), {}) == 403
    assert status(socket_of_another_user(), bearer(tokens["first"])) == 200


@contextmanager
def connected(host):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, 0), family=family) as server, socket.socket(family) as link:
        link.connect(server.getsockname())
        accepted, peer = server.accept()
        with accepted:
            yield link, peer[:2], accepted.getsockname()[:2]


@pytest.mark.parametrize("lookup", ["is_same_user", "_search_own_processes"])
@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_a_connection_is_ours_only_while_we_hold_its_other_end(host, lookup):
    from tabwarden.daemon import peers

    with connected(host) as (link, peer, own):
        assert getattr(peers, lookup)(peer, own)
        assert not getattr(peers, lookup)(own, (host, 1))  # Our listener on that port does not count.
        link.close()
        assert not getattr(peers, lookup)(peer, own)


def test_the_search_by_process_skips_other_users(monkeypatch):
    from tabwarden.daemon import peers

    with connected("127.0.0.1") as (_link, peer, own):
        other = os.geteuid() + 1
        monkeypatch.setattr(os, "geteuid", lambda: other)
        assert not peers._search_own_processes(peer, own)
