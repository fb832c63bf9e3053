"""Secrets that have been typed, and their masks."""

from typing import TypedDict

from pydantic import Field

from tabwarden.contract.arguments import Args, Element
from tabwarden.contract.commands import Control, Read

MAX_TYPED = 512
MAX_TABS = 1024
MAX_FIELD_NAMES = 32


class TypedSecret(Args):
    placeholder: str
    value: str = Field(repr=False)
    origins: list[str]
    """The patterns of the origins where it may be typed."""
    tabs: list[str]
    """The tabs in which it was typed."""
    fields: list[str] = Field(default_factory=list)
    """The names of the fields that took it, if it is guessable."""


class Remember(Args):
    secret: TypedSecret
    limit: int = MAX_TYPED


REMEMBER = Control[Remember, None]("secrets.remember")
"""Stores a typed secret in the extension's memory, so that a restarted hub can still mask it."""


class Destination(Element):
    tabs: int
    """How many presses of Tab come before the secret."""


class DestinationField(TypedDict):
    names: list[str]
    showsText: bool
    """Whether the field is a list or an editor, which can't be turned into a password field."""


DESTINATION = Read[Destination, DestinationField]("fields.destination", "input")


# Only the background sends the rest.
class Mask(Args):
    placeholder: str
    pattern: str | None = None
    """Finds a long secret in any text."""
    text: str | None = None
    """What the next command types. The field that takes it is masked."""


class Learn(Args):
    masks: list[Mask]


Read[Learn, None]("masks.learn", "dom", at_once=True)
