"""Commands on the fence, which keeps a tab's requests to the origins that a policy opens."""

from typing import Literal

from tabwarden.contract.arguments import Args
from tabwarden.contract.commands import Control
from tabwarden.contract.tabs import Arrival, OnTab

Reach = Literal["closed", "assets", "open"]
"""`assets`: any request but that for a tab's own page."""
Sites = dict[str, dict[str, Reach]]
"""By host (`*`, `*.example.com` or `example.com`), and then by `scheme:port` or `scheme:*`."""


class Named(Args):
    name: str


class Fence(Named):
    sites: Sites


class Raise(OnTab):
    fence: Fence
    without: list[str]
    """The names of fences to take off the tab."""


UPDATE = Control[Fence, None]("fence.update", while_paused=True)
"""Updates the fence on every tab that has it. Fails in a browser that can't enforce one."""
RAISE = Control[Raise, list[str]]("fence.raise", while_paused=True)
"""Adds a fence to those that the tab has, and returns the names of them all."""
LOWER = Control[Named, None]("fence.lower", while_paused=True)
RESUME = Control[OnTab, Arrival | None]("fence.resume")
"""Loads the page that was last blocked, unless a form posted to it."""
