"""What a trace asks a page, so as to keep its passwords out. No answer holds anything that the hub did not send."""

from typing import Literal, TypedDict

from tabwarden.contract.arguments import Args, Element
from tabwarden.contract.commands import Read

Kind = Literal["plain", "password", "unknown"]


class Fields(Args):
    fields: list[Element]
    """One without a ref or a selector is the focused field."""


class Script(Args):
    script: str = ""


class Passwords(TypedDict):
    inScript: list[str]
    isOneReadable: bool
    """As after "show password"."""


KINDS = Read[Fields, list[Kind]]("privacy.kinds", "dom")
PASSWORDS = Read[Script, Passwords]("privacy.passwords", "dom")
