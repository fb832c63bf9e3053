"""Each end of the bridge against a stranger at the other."""

import json
import secrets
import threading
from http import HTTPStatus

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from websockets.sync.server import serve

from tabwarden.core import __version__, handshake_proof
from tabwarden.hub.tabs import Tabs
from tabwarden.state.pairings import Pairing, Pairings
from tabwarden.state.ports import bridge_ports

EXTENSION = "chrome-extension://abcdefgh"


class Pretender:
    """Speaks the extension's part to a hub that has a pairing but no browser."""

    def __init__(self, home):
        self.home, self.pairing = home, Pairing("default", "chromium")
        Pairings(home.path).save(self.pairing)
        home.agent()
        self.port = bridge_ports(home.path)[0]
        self.nonce = secrets.token_hex(16)

    def dial(self, origin=EXTENSION):
        return connect(f"ws://127.0.0.1:{self.port}/bridge", origin=origin, proxy=None)

    def greet(self, socket, name="default"):
        socket.send(json.dumps({"type": "hello", "name": name, "nonce": self.nonce}))
        return json.loads(socket.recv(10))

    def proof(self, challenge, secret=None, role="extension", port=None):
        secret = secret or bytes.fromhex(self.pairing.secret)
        return handshake_proof(secret, role, port or self.port, self.nonce, challenge["nonce"])

    def prove(self, socket, proof, version=__version__):
        about = {"version": version, "platform": "chromium", "run": "1", "tabs": []}
        socket.send(json.dumps({"type": "proof", "proof": proof, **about}))
        return json.loads(socket.recv(10))


@pytest.fixture
def pretender(new_home):
    return Pretender(new_home())


def test_the_hub_welcomes_only_a_fresh_proof_of_the_secret(pretender):
    with pretender.dial() as socket:
        challenge = pretender.greet(socket)
        recorded = pretender.proof(challenge)
        assert challenge["proof"] == pretender.proof(challenge, role="hub")
        assert pretender.pairing.secret not in json.dumps(challenge)
        assert pretender.prove(socket, recorded)["type"] == "welcome"

    forgeries = {
        "wrong secret": lambda challenge: pretender.proof(challenge, secret=bytes(32)),
        "replayed": lambda _challenge: recorded,
        "the hub's own, reflected": lambda challenge: challenge["proof"],
        "made for another port": lambda challenge: pretender.proof(challenge, port=pretender.port + 1),
    }
    for forge in forgeries.values():
        with pretender.dial() as socket, pytest.raises(ConnectionClosed, match="wrong proof"):
            pretender.prove(socket, forge(pretender.greet(socket)))

    with pretender.dial() as socket, pytest.raises(ConnectionClosed, match="is version 9"):
        pretender.prove(socket, pretender.proof(pretender.greet(socket)), version="9.0.0")
    for name in "unknown", "../keys":
        with pretender.dial() as socket, pytest.raises(ConnectionClosed, match="not paired"):
            pretender.greet(socket, name)
    for origin in None, "null", "http://127.0.0.1", "https://chrome-extension.example":
        with pytest.raises(InvalidStatus, match="403"):
            pretender.dial(origin)


def test_a_web_page_cannot_open_the_bridge(visit, home):
    script = """new Promise((resolve) => {
      const socket = new WebSocket("ws://127.0.0.1:PORT/bridge");
      socket.onopen = socket.onerror = ({ type }) => resolve(type);
    })"""
    assert visit("").js(script.replace("PORT", str(bridge_ports(home.path)[0]))) == "error"


def test_the_extension_tells_nothing_to_a_server_without_the_secret(new_home, new_browser, a):
    home = new_home()
    port = bridge_ports(home.path)[0]
    bait = a.page("")
    heard, hung_up = [], threading.Semaphore(0)

    def impostor(socket):
        try:
            heard.append(hello := json.loads(socket.recv()))
            nonce = secrets.token_hex(16)
            proof = handshake_proof(bytes(32), "hub", port, hello["nonce"], nonce)
            socket.send(json.dumps({"type": "challenge", "nonce": nonce, "proof": proof}))
            socket.send(json.dumps({"type": "welcome", "version": __version__}))
            command = {"type": "command", "id": 1, "op": "tabs.open", "deadline": 2**42}
            socket.send(json.dumps({**command, "args": {"id": "0" * 16, "url": bait}}))
            heard.extend(map(json.loads, socket))
        except ConnectionClosed:
            pass  # Hanging up is what it should do.
        finally:
            hung_up.release()

    def answer_probes(socket, request):
        return None if request.path == "/bridge" else socket.respond(HTTPStatus.OK, "")

    with serve(impostor, "127.0.0.1", port, process_request=answer_probes) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = new_browser(home)
        assert hung_up.acquire(timeout=60) and hung_up.acquire(timeout=60)
        # With the impostor still there, the real hub takes the next port, and is found.
        assert home.agent().open(a.page("<title>Real</title>")).js("document.title") == "Real"
    assert {message["type"] for message in heard} == {"hello"}
    assert Pairings(home.path).get("default").secret not in json.dumps(heard)
    assert not browser.tabs(bait)
    assert not a.seen(bait)


def test_messages_that_share_a_frame_are_taken_in_order(pretender):
    tabs = [{"id": f"{number:016x}", "url": f"http://127.0.0.1/{number}"} for number in (1, 2)]
    messages = [
        *({"type": "tab", "tab": tab} for tab in tabs),
        {"type": "ended", "tab": tabs[0]["id"], "cause": "closed"},
    ]
    with pretender.dial() as socket:
        pretender.prove(socket, pretender.proof(pretender.greet(socket)))
        socket.send(json.dumps(messages))
        socket.send(json.dumps([[messages[0]]]))
        with pytest.raises(ConnectionClosed, match="malformed"):
            socket.recv(10)
    assert [tab.id for tab in Tabs(pretender.home.path).all()] == [2]


def test_each_reply_of_a_crowd_has_its_own_result_and_events(visit):
    tabs = [visit(f"<title>{number}</title>") for number in range(5)]
    script = "alert(`${document.title} %d`), document.title"
    calls = [
        (number, turn, tab.start("evaluate", script=script % turn))
        for turn in range(8)
        for number, tab in enumerate(tabs)
    ]
    for number, turn, call in calls:
        reply = call.result()
        assert (reply.text, reply.notes) == (str(number), f'Dialog: alert "{number} {turn}" was dismissed.')
