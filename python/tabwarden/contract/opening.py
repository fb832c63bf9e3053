"""The command that opens a tab."""

from tabwarden.contract.arguments import Args
from tabwarden.contract.commands import Control
from tabwarden.contract.fence import Fence
from tabwarden.contract.tabs import Arrival, OwnershipCopy


class Open(Args):
    id: str
    url: str
    container: str | None = None
    backup: OwnershipCopy | None = None
    fence: Fence | None = None
    """It is in force before the tab's first request."""


OPEN = Control[Open, Arrival]("tabs.open")
