"""Commands for the tools that a page offers through WebMCP."""

from typing import Any, TypedDict

from tabwarden.contract.arguments import Args
from tabwarden.contract.commands import Input, Read


class ToolCall(Args):
    name: str
    input_json: str


class ToolAnswer(TypedDict):
    text: str | None
    """None if the page left before the tool answered."""


LIST = Read[Args, list[Any]]("pageTools.list", "widgets")
CALL = Input[ToolCall, ToolAnswer]("pageTools.call", "widgets")
