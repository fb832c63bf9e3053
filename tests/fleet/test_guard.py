"""Both promises hold through a gateway."""

import pytest

from tabwarden.demo.agent import DemoAgent
from tabwarden.demo.race import Race
from tabwarden.demo.stories import STORIES


class Alternating:
    """A client whose every call goes through the other gateway."""

    def __init__(self, *agents):
        self._clients = [agent.client for agent in agents]

    def call_tool(self, *args, **options):
        self._clients.reverse()
        return self._clients[0].call_tool(*args, **options)


@pytest.mark.parametrize("story", STORIES)
def test_the_stories_through_two_gateways_in_turn(fleet, portal, a, b, story):
    portal.call(story, DemoAgent(Alternating(fleet.agent, fleet.http.agent(mode="auto"))), a, b)


@pytest.mark.timeout(1800)
def test_nothing_reaches_the_origin_that_the_page_leaves_for(fleet, portal, a, b, sibling, full):
    tally = portal.call(Race(DemoAgent(fleet.agent.client), a, [b, sibling]).run, 300 if full else 21)
    assert tally.leaks == {}
    assert tally.answered
