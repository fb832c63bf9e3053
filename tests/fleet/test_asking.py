"""A node asks, and the person answers at the gateway's end."""

import json

import pytest

from harness import eventually
from harness.forms import Forms


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_nodes_question_is_a_form_in_the_gateways_client(fleet, portal, b, sibling, mode):
    fleet.policy.write_text('default = "ask"')
    agent = fleet.gateway(mode=mode, on_form=(forms := Forms(portal)))
    opening = agent.start("new_tab", url=b.page("<title>B</title>"), node="mac-1")
    form = forms.next()
    assert b.origin in form.message and not b.requests
    form.accept(access="read-only")
    tab = agent.holding(opening.result().json["receipt"])
    assert "read-only" in tab.fails("evaluate", script="1").text

    going = tab.start("navigate", url=sibling.page(""))
    form = forms.next()
    (request,) = json.loads(fleet.one.home.run("requests", "--json").stdout)
    fleet.one.home.run("deny", request["id"])
    if mode == "legacy":
        eventually(lambda: form.was_taken_down)
    form.accept()
    assert "denies" in going.result().text and not sibling.requests
    agent.close_tabs()
    agent.close()


def test_a_gateways_flag_asks_and_its_command_line_answers(fleet, a, b):
    fleet.policy.write_text(f'allow = ["{b.origin}"]')
    agent, nats = fleet.gateway("--ask"), fleet.flags("gateway")
    assert "denies" in agent.fails("new_tab", url=a.page(""), node="mac-1").text
    opening = agent.start("new_tab", url=b.page("<title>B</title>"), node="mac-2")
    (request,) = eventually(lambda: json.loads(fleet.home.run("requests", "--json", *nats).stdout))
    assert (request["origin"], request["node"], b.requests) == (b.origin, "mac-2", [])
    assert fleet.home.run("approve", request["id"], *nats).stdout.endswith(" on mac-2.\n")
    assert opening.result().json["title"] == "B"
    agent.close_tabs()
    agent.close()


def test_a_paste_of_the_nodes_clipboard_is_asked_about(fleet, portal, a):
    agent = fleet.gateway(on_form=(forms := Forms(portal)))
    tab = agent.open(a.page("<textarea></textarea>"), node="mac-1")
    pasting = tab.start("native_keyboard", key="Control+V")
    form = forms.next()
    assert "read your clipboard" in form.message
    form.accept(access="deny")
    assert "the user has denied" in pasting.result().text
