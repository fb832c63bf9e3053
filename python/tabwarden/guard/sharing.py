"""A tab that the user shares reaches an agent as a receipt, which the popup shows and the user passes on.

So no session can find such a tab, or take it unasked. The first to present the receipt lists it from then on.
"""

import logging

from tabwarden.background import run_in_background
from tabwarden.bridge.link import Link
from tabwarden.contract.tabs import DELIVER_RECEIPT, Delivery
from tabwarden.errors import BrowserError
from tabwarden.guard.gate import Gate
from tabwarden.hub.tabs import Tab, Tabs

log = logging.getLogger(__name__)

DELIVERY_S = 5


class Sharing:
    def __init__(self, tabs: Tabs, gate: Gate) -> None:
        self._tabs = tabs
        self._gate = gate

    def deliver_receipt(self, link: Link, tab: Tab) -> None:
        tab.granted = tab.origin
        self._tabs.save()
        run_in_background(self._deliver(link, tab.wire_id, self._gate.owners_grant(tab).receipt))

    async def _deliver(self, link: Link, tab: str, receipt: str) -> None:
        try:
            await link.send(DELIVER_RECEIPT, Delivery(tab=tab, receipt=receipt), DELIVERY_S)
        except BrowserError as error:
            log.warning("The popup did not get its receipt: %s", error)
