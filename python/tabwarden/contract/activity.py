"""The latest action on each held tab, which the toolbar popup shows."""

from tabwarden.contract.arguments import Args
from tabwarden.contract.commands import Control


class Action(Args):
    tab: str
    agent: str
    tool: str
    verdict: str
    time: float
    """In Unix milliseconds."""


class Actions(Args):
    actions: list[Action]


SHOW = Control[Actions, None]("activity.show", while_paused=True)
