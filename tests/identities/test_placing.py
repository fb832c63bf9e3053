"""Which node gets a tab with an identity. The nodes are simulated, and answer with their names."""

from contextlib import closing

import pytest

from harness import eventually
from harness.fleet import Nats, SimulatedNode


@pytest.fixture
def fleet(portal, new_home, tmp_path):
    with closing(Nats(tmp_path)) as nats:
        nodes = {name: SimulatedNode(name) for name in ("safari", "empty", "holder")}
        nodes["empty"].about.browsers[0].identities = []
        nodes["holder"].about.browsers[0].identities = ["alice"]
        nodes["holder"].about.load = 50
        for node in nodes.values():
            portal.call(node.join, nats.address)
        gateway = new_home().agent("--nats", nats.address, "--identity", "alice")
        eventually(lambda: len(gateway.call("list_browsers").json) == len(nodes))
        yield gateway, nodes
        for node in nodes.values():
            portal.call(node.leave)


def test_a_tab_goes_to_the_node_that_holds_its_identity_and_to_no_other(fleet):
    gateway, nodes = fleet
    assert {gateway.call("new_tab").text for _ in range(5)} == {"holder"}
    assert {each.arguments["identity"] for each in nodes["holder"].heard if each.type == "call"} == {"alice"}
    assert "holder does not fit node=empty" in gateway.fails("new_tab", node="empty").text
    assert "can keep identities apart" in gateway.fails("new_tab", node="safari", identity="bob").text
    assert gateway.call("new_tab", node="safari", identity="shared").text == "safari"

    names = [f"new-{number}" for number in range(12)]
    first, again = ([gateway.call("new_tab", identity=name).text for name in names] for _ in range(2))
    assert first == again
    assert set(first) == {"empty", "holder"}
    assert gateway.call("new_tab", identity="session", node="holder").text == "holder"
    assert {gateway.call("new_tab", identity="session").text for _ in range(5)} == {"holder"}

    nodes["holder"].about.draining = True
    assert "holder is draining" in eventually(lambda: (reply := gateway.attempt("new_tab")).is_error and reply.text, 20)
