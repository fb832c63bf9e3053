"""Who gets into a fleet, with what rights, and what those who don't are told."""

import asyncio
import base64
import json
import signal
from contextlib import closing

import nkeys
import pytest

from harness import eventually
from harness.fleet import Logged, Nats, SimulatedNode
from harness.home import TABWARDEN
from tabwarden.errors import TabwardenError
from tabwarden.fleet.connection import Connector, close
from tabwarden.fleet.names import node_name, node_number, parse_labels
from tabwarden.state.pairings import Pairing, Pairings


def browserless(home):
    """A node with a paired browser launches none."""
    Pairings(home.path).save(Pairing("away", "chromium"))
    return home


def test_a_name_is_refused_if_it_is_taken_or_not_the_users(fleet, a):
    tab, home = fleet.agent.open(a.page(""), node="mac-1"), browserless(fleet.new_home())
    twin = home.run("node", *fleet.flags("mac-1"), "--name", "Mac-1")
    assert twin.returncode == 1 and "already has a node named mac-1" in twin.stderr
    assert "does not let this user in" in home.run("node", *fleet.flags("mac-2"), "--name", "mac-1").stderr
    assert "is already the node mac-1" in fleet.one.home.run("node", *fleet.flags("mac-2"), "--name", "x").stderr
    assert tab.js("1 + 1") == 2
    home.close()


def test_the_manuals_permissions_keep_a_node_from_anothers_traffic(fleet, portal, a):
    _, url, _, ca = fleet.flags("mac-2")
    client, overheard = portal.call(Connector({"url": url, "ca": ca}, "mac-2").connect), []

    async def note(message):
        overheard.append(message.subject)

    async def listen():
        for subject in ">", "tabwarden.>", "tabwarden.to.*.>", "tabwarden.to.mac-1.>", "tabwarden.from.mac-1.>":
            await client.subscribe(subject, cb=note)
        await client.subscribe("tabwarden.to.mac-2.>", cb=note)
        for subject in "tabwarden.to.mac-1.x.1", "tabwarden.from.mac-1._.0", "tabwarden.name.mac-1":
            await client.publish(subject, b"")
            await client.flush()
            # The client's ping can overtake what it has buffered.
            await asyncio.to_thread(eventually, lambda s=subject: f'publish to "{s}"' in str(client.last_error))

    portal.call(listen)
    for node in "mac-1", "mac-2":
        fleet.agent.open(a.page(""), node=node).js("1")
    portal.call(client.flush)
    portal.call(close, client)
    assert {".".join(subject.split(".")[:3]) for subject in overheard} == {"tabwarden.to.mac-2"}


def test_a_failure_to_connect_names_its_cause_and_no_password(fleet, portal):
    url, ca = fleet.flags("gateway")[1], str(fleet.ca)
    for options, cause in [
        ({"url": url.replace("of-", "not-of-"), "ca": ca}, "refused the credentials"),
        ({"url": url}, "certificate is not trusted"),
        ({"url": url, "ca": ca + ".missing"}, "Cannot use --nats-ca"),
        ({"url": url, "cert": ca}, "Cannot use --nats-cert"),
        ({"url": url, "creds": ca}, "holds no user's seed"),
        ({"url": url.replace("tls:", "https:")}, "--nats takes"),
        ({"url": url + "x"}, "--nats takes"),
        ({"url": ""}, "--nats takes"),
    ]:
        with pytest.raises(TabwardenError, match=cause) as raised:
            portal.call(Connector(options, "test").connect)
        assert "of-gateway" not in str(raised.value)
    apart = {"url": f" gateway@{fleet.nats.address} ", "password": "of-gateway_password", "ca": ca}
    portal.call(close, portal.call(Connector(apart, "test").connect))


def test_client_certificates_seeds_and_credential_files_as_saved_on_windows(fleet, portal, tmp_path):
    def pair(prefix):
        return nkeys.from_seed(bytearray(nkeys.encode_seed(bytes([prefix + 1]) * 32, prefix)))

    def jwt(issuer, subject, kind, **claims):
        def encoded(data):
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        body = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode()}
        parts = {"typ": "JWT", "alg": "ed25519-nkey"}, {**body, "nats": {"type": kind, "version": 2, **claims}}
        signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
        return (signed + b"." + encoded(issuer.sign(signed))).decode()

    operator, account, user = map(pair, [nkeys.PREFIX_BYTE_OPERATOR, nkeys.PREFIX_BYTE_ACCOUNT, nkeys.PREFIX_BYTE_USER])
    unlimited = {"subs": -1, "data": -1, "payload": -1}
    account_jwt = jwt(operator, account, "account", limits={**unlimited, "conn": -1, "wildcards": True})
    seed, creds, key = tmp_path / "user.nk", tmp_path / "user.creds", fleet.folder / "server.key"
    seed.write_text(f"{user.seed.decode()}\n")
    creds.write_text(
        f"-----BEGIN NATS USER JWT-----\n{jwt(account, user, 'user', **unlimited)}\n------END NATS USER JWT------\n\n"
        f"-----BEGIN USER NKEY SEED-----\n{user.seed.decode()}\n------END USER NKEY SEED------\n",
        encoding="utf-8-sig",
        newline="\r\n",
    )
    cases = {
        f"authorization {{ users = [{{ nkey: {user.public_key.decode()} }}] }}": ({}, {"creds": str(seed)}),
        f'operator: "{jwt(operator, operator, "operator")}"\nresolver: MEMORY\n'
        f'resolver_preload {{ {account.public_key.decode()}: "{account_jwt}" }}': ({}, {"creds": str(creds)}),
        f'tls {{ cert_file: "{fleet.ca}", key_file: "{key}", ca_file: "{fleet.ca}", verify: true }}': (
            {"ca": str(fleet.ca)},
            {"cert": str(fleet.ca), "key": str(key)},
        ),
        'authorization { token: "a/b" }': ({}, {"url": "a%2Fb@{}"}),
    }
    for config, (common, proof) in cases.items():
        with closing(Nats(tmp_path, config)) as nats:
            options = {"url": nats.address, **common}
            with pytest.raises(TabwardenError, match="Cannot connect"):
                portal.call(Connector(options, "test").connect)
            options = {**options, **proof, "url": proof.get("url", "{}").format(nats.address)}
            portal.call(close, portal.call(Connector(options, "test").connect))


def test_a_node_whose_number_is_anothers_is_sent_away(open_nats, new_home, portal):
    assert node_number("plumless") == node_number("buckeroo")
    first = portal.call(SimulatedNode("plumless").join, open_nats.address)
    home = browserless(new_home())
    agent = home.agent("--nats", open_nats.address)
    second = home.run("node", "--nats", open_nats.address, "--name", "buckeroo")
    assert second.returncode == 1 and "buckeroo and plumless come to the same number" in second.stderr
    assert agent.call("evaluate", script="", receipt=first.receipt).text == "plumless"
    assert [entry["node"] for entry in agent.call("list_browsers").json] == ["plumless"]
    portal.call(first.leave)


def test_a_node_offers_its_paired_browsers_or_the_one_that_it_is_told_to(open_nats, new_home):
    home, flags = browserless(new_home()), ["--nats", open_nats.address]
    Pairings(home.path).save(Pairing("Work", "safari"))
    agent = new_home().agent(*flags)
    assert [browser["name"] for browser in home.agent().call("list_browsers").json] == ["Work", "away"]
    for choice, offered in ([], ["Work", "away"]), (["--browser", "work"], ["Work"]):
        node = Logged([*TABWARDEN, "node", *flags, "--name", "a", *choice], home.cwd / "node.log", env=home.env)
        try:
            node.wait_for("has joined")
            eventually(lambda: '"up"' in agent.call("list_browsers").text)
            listed = agent.call("list_browsers").json
            assert [(entry["name"], entry["connected"]) for entry in listed] == [(name, False) for name in offered]
        finally:
            assert node.stop(signal.SIGTERM) == 0
    assert "No browser is paired as" in home.run("node", *flags, "--name", "a", "--browser", "play").stderr


def test_one_machine_imports_none_of_the_fleet_and_is_told_what_to_install(new_home, tmp_path):
    home = browserless(new_home())
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['nats'] = None")
    without = {"PYTHONPATH": str(tmp_path)}
    agent = home.agent(**without)
    assert agent.call("list_tabs").json == []
    assert "has no `--nats`" in agent.fails("new_tab", node="mac-1").text
    for command in ["--nats", "127.0.0.1:1"], ["node", "--nats", "127.0.0.1:1", "--name", "a"]:
        ended = home.run(*command, **without)
        assert ended.returncode == 1 and "tabwarden[fleet]" in ended.stderr and "Traceback" not in ended.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--nats {} --launch chromium", "for a node"),
        ("--nats-ca ca.pem", "Add `--nats URL`"),
        ("--nats {}", "Cannot connect to NATS"),
        ("node --nats {}", "needs both"),
        ("node --nats {} --name a --isolated", "neither --isolated"),
        ("node --drain", "No node is running"),
    ],
)
def test_bad_flags_name_the_cause(new_home, open_nats, words, cause):
    open_nats.close()
    ended = new_home().run(*words.format(open_nats.address).split())
    assert ended.returncode == 1 and cause in ended.stderr and "Traceback" not in ended.stderr


def test_names_and_labels_as_people_type_them():
    assert node_name(" Mac-1\r") == "mac-1"
    assert parse_labels(["Region = EU", "region=eu", "city=Zürich"]) == {"region": "eu", "city": "zürich"}
    for name in "", "_", "a.b", "*", ">", "a b", "a\r\nPUB x 0", "a" * 64:
        with pytest.raises(TabwardenError, match="can't be a node's name"):
            node_name(name)
    for labels in ["eu"], ["=eu"], ["a=1,b=2"], ["a=1", "A=2"], [f"{n}=1" for n in range(33)]:
        with pytest.raises(TabwardenError, match="label"):
            parse_labels(labels)
