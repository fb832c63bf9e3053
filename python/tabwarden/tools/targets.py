"""Arguments that name an element, for `lookup.element` in the page. Priority: ref, selector, text, point."""

from typing import Annotated

from pydantic import Field

from tabwarden.tools.arguments import PageArgs, Text

MAX_LOCATOR_LENGTH = 10_000

Ref = Annotated[str, Field(max_length=100)]
Selector = Annotated[str, Field(max_length=MAX_LOCATOR_LENGTH)]
Phrase = Annotated[Text, Field(max_length=MAX_LOCATOR_LENGTH)]


class ElementArgs(PageArgs):
    """For a tool in which `text` or `x` means something else, or nothing."""

    ref: Ref | None = None
    selector: Selector | None = None


class TargetArgs(ElementArgs):
    text: Phrase | None = None
    x: float | None = None
    y: float | None = None
