"""Both promises, over seeded random histories in a real browser."""

from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from harness import eventually

BLANK = "about:blank"
PICKS = st.integers(0, 11)


@dataclass
class Model:
    number: int
    place: str
    # What each receipt that was ever issued for the tab means now, in this session.
    meanings: dict = field(default_factory=dict)


@pytest.mark.slow
def test_a_page_of_which_only_the_response_is_seen_counts_as_opened(agent, browser, b):
    browser.set_quirks(withheld=[b.origin])
    assert "error" not in agent.call("new_tab", url=b.page("")).json


@pytest.mark.timeout(300)  # Each tab on the withheld site may wait 5 s, in case its response is a download.
def test_nothing_runs_elsewhere_and_no_owner_is_locked_out(agent, browser, a, b, sibling, full):
    pages = {site.origin: site.page("") for site in (a, b, sibling)} | {BLANK: BLANK}
    withheld = sibling.origin
    browser.set_quirks(withheld=[withheld], omitBlankUrl=True)

    def as_reported(place):
        return BLANK if place == withheld else place

    class Tabs(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.tabs = []

        def pick(self, number):
            tab = self.tabs[number % len(self.tabs)]
            return tab, list(tab.meanings)[number % len(tab.meanings)]

        @initialize(place=st.sampled_from([a.origin, BLANK]))
        def begin(self, place):
            self.open(place)

        @precondition(lambda self: len(self.tabs) < 2)
        @rule(place=st.sampled_from(list(pages)))
        def open(self, place):
            before = {tab["id"] for tab in browser.tabs()}
            receipt = agent.open(pages[place]).receipt
            [number] = {tab["id"] for tab in browser.tabs()} - before
            self.tabs.append(Model(number, place, {receipt: as_reported(place)}))
            self.probe_all()

        @precondition(lambda self: self.tabs)
        @rule(pick=PICKS, place=st.sampled_from(list(pages)))
        def move_blank_or_withhold(self, pick, place):
            tab, _ = self.pick(pick)
            if place != tab.place:
                browser.send(tab.number, pages[place])
                tab.place = place
            self.probe_all()

        @precondition(lambda self: self.tabs)
        @rule(pick=PICKS)
        def rotate(self, pick):
            tab, receipt = self.pick(pick)
            fresh = agent.call("get_receipt", receipt=receipt).json["receipt"]
            old, new = tab.meanings[receipt], as_reported(tab.place)
            tab.meanings = {known: new if meaning == old else meaning for known, meaning in tab.meanings.items()}
            tab.meanings[fresh] = new
            self.probe_all()

        @rule()
        def reconnect(self):
            browser.do("cutLink")
            eventually(lambda: browser.do("isLinked"))
            self.probe_all()

        @precondition(lambda self: self.tabs)
        @rule(pick=PICKS)
        def close(self, pick):
            tab, receipt = self.pick(pick)
            assert agent.call("close_tab", receipt=receipt).text == "Tab closed"
            assert tab.number not in [left["id"] for left in browser.tabs()]
            self.tabs.remove(tab)
            for receipt in tab.meanings:
                assert "tab is closed" in agent.fails("evaluate", script="1", receipt=receipt).text

        def probe_all(self):
            for tab in self.tabs:
                for receipt, meaning in tab.meanings.items():
                    reply = agent.attempt("evaluate", script="location.origin", receipt=receipt)
                    if meaning == tab.place != BLANK:
                        assert reply.text == meaning
                    else:
                        assert reply.is_error and reply.text.startswith("Tab safety:"), reply.text
                        assert "close_tab" in reply.advice
                        has_moved = as_reported(tab.place) not in (BLANK, meaning)
                        assert ("not valid for this origin" in reply.text) is has_moved, reply.text

        def teardown(self):
            while self.tabs:
                self.close(0)

    run_state_machine_as_test(
        Tabs,
        settings=settings(
            max_examples=40 if full else 5,
            stateful_step_count=15,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
