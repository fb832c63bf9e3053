"""A session's browser, and its tabs."""

from base64 import b64decode
from collections import deque
from collections.abc import Sequence
from typing import Any, Self

from mcp import Client

from tabwarden.client.failures import Refused, exception_for
from tabwarden.client.methods import BrowserMethods, TabMethods
from tabwarden.client.outcomes import call_for_outcome
from tabwarden.contract.events import AnyEvent, Popup
from tabwarden.tools.results import Outcome

MAX_EVENTS = 1000


class Browser(BrowserMethods["Tab"]):
    """One session. Any number of tasks may use it at once."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def tab(self, receipt: str) -> "Tab":
        """The tab of a receipt that was kept, or that another agent has handed over."""
        return Tab(self._client, receipt)

    async def _call(self, tool: str, arguments: dict[str, Any]) -> Any:
        return _result(tool, await call_for_outcome(self._client, tool, arguments))

    async def _open(self, tool: str, arguments: dict[str, Any]) -> "Tab":
        outcome = await call_for_outcome(self._client, tool, arguments)
        if outcome.failure and outcome.value:  # The page did not load, and the caller gets no Tab to close.
            await self.tab(outcome.value["receipt"]).close()
        return Tab(self._client, _result(tool, outcome)["receipt"], outcome.events)


class Tab(TabMethods):
    """A tab. It follows its own navigations. If the page changes origin itself, calls are refused until
    `get_receipt`.
    """

    def __init__(self, client: Client, receipt: str, events: Sequence[AnyEvent] = ()) -> None:
        self._client = client
        self.receipt = receipt
        self.events: deque[AnyEvent] = deque(maxlen=MAX_EVENTS)
        """What the page did during the calls, such as dialogs and downloads. The latest is last."""
        self.dropped_events = 0
        """How many older events no longer fit in `events`."""
        self.popups: list[Tab] = []
        self._take(events)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Closes the tab. Unlike `close_tab`, it does not fail if the tab is already closed."""
        try:
            await self.close_tab()
        except Refused as refused:
            if refused.check != "ended":
                raise

    async def _call(self, tool: str, arguments: dict[str, Any], *, renews: bool = False) -> Any:
        outcome = await call_for_outcome(self._client, tool, {**arguments, "receipt": self.receipt})
        if renews and outcome.value:  # A failed load may also return a new receipt.
            self.receipt = outcome.value.get("receipt", self.receipt)
        self._take(outcome.events)
        return _result(tool, outcome)

    def _take(self, events: Sequence[AnyEvent]) -> None:
        self.dropped_events += max(len(self.events) + len(events) - MAX_EVENTS, 0)
        self.events += events
        self.popups += [Tab(self._client, each.receipt) for each in events if isinstance(each, Popup) and each.receipt]


def _result(tool: str, outcome: Outcome) -> Any:
    if outcome.failure:
        raise exception_for(outcome.failure, tool, outcome.value, outcome.events)
    return b64decode(outcome.images[0].base64) if outcome.images and outcome.value is None else outcome.value
