"""Mints the receipt for a tab that the user shares. The toolbar popup shows it, and the user passes it on.

No session can find or take such a tab by itself. The first session to present the receipt becomes its owner.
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
            log.warning("The toolbar popup did not get its receipt: %s", error)
