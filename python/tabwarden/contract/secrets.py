"""Secrets that have been typed, and their masks."""

from pydantic import Field

from tabwarden.contract.arguments import Args
from tabwarden.contract.commands import Control, Read

MAX_TYPED = 512
MAX_TABS = 1024


class TypedSecret(Args):
    placeholder: str
    value: str = Field(repr=False)
    origins: list[str]
    """The patterns of those that may take it."""
    tabs: list[str]
    """Those that did."""


class Remember(Args):
    secret: TypedSecret
    limit: int = MAX_TYPED


REMEMBER = Control[Remember, None]("secrets.remember")
"""The extension tells the next hub of them. It has them in memory only."""


# Only the background sends the rest.
class Mask(Args):
    placeholder: str
    pattern: str


class Learn(Args):
    masks: list[Mask]


Read[Learn, None]("masks.learn", "dom", at_once=True)
