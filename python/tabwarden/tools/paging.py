"""Paging of long results. Cut text gets a marker, a cut list stays valid JSON, and both give the next offset."""

import sys
from bisect import bisect_right
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import Field
from pydantic_core import to_json

from tabwarden.contract.arguments import Args, ClientLimit, Count, FileToWrite, Mark
from tabwarden.contract.reading import Items, Range
from tabwarden.errors import TabwardenError
from tabwarden.guard.call import Service

T = TypeVar("T")


def utf16_length(text: str) -> int:
    """The length in UTF-16 code units, which is how JavaScript clients count."""
    return len(text.encode("utf-16-le")) // 2


def _escaped_length(value: object) -> int:
    return utf16_length(to_json(value).decode())


def fitting_length(text: str, room: int, measure: Callable[[str], int] = _escaped_length) -> int:
    """The length of the longest prefix that fits in `room`. It is at least 1, so that paging makes progress."""
    return max(bisect_right(range(1, len(text) + 1), room, key=lambda length: measure(text[:length])), 1)


def _as_text(result: object) -> str:
    return result if isinstance(result, str) else to_json(result).decode()


class Limited(Args):
    max_length: Count = Field(50_000, gt=0)
    room: ClientLimit = 0
    as_data: Annotated[bool, Mark.CLIENT_LIMIT] = False

    @property
    def is_whole(self) -> bool:
        """Whether to return the result uncut, as the Python API wants unless it passes `max_length`."""
        return self.as_data and "max_length" not in self.model_fields_set

    @property
    def length(self) -> int:
        return sys.maxsize if self.is_whole else min(self.max_length, self.room or self.max_length)


class Paged(Limited):
    offset: Count = 0

    def excerpt(self, result: T, *, whole_lines: bool = False) -> T | str:
        if self.is_whole and not self.offset:
            return result
        text, offset = _as_text(result), self.offset
        if offset and offset >= len(text):
            raise TabwardenError(f"offset {offset} is past the end: there are {len(text)} characters. Use a lower one.")
        end = offset + (fitting_length(text[offset : offset + self.length], self.room) if self.room else self.length)
        if end >= len(text):
            return text[offset:]
        if whole_lines:
            end = text.rfind("\n", offset, end) + 1 or end
        return f"{text[offset:end]}\n[Cut at {end} of {len(text)} characters. For the rest, pass offset: {end}.]"


class Saved(Args):
    path: FileToWrite | None = Field(None, description="Save it uncut here")


class Listed(Limited, Range):
    def part_of(self, found: Items, service: Service) -> list[Any]:
        items, total = fitting(found["items"], self.length), found["total"]
        end = self.offset + len(items)
        if end < total:
            service.note(f"[Cut at {end} of {total} items. For the rest, pass offset: {end}.]")
        elif self.offset and not items:
            service.note(f"offset {self.offset} is past the end: there are {total} items.")
        return items


def fitting(items: list[Any], room: int) -> list[Any]:
    """The leading items that fit in `room`. There is at least one, so that paging makes progress."""
    for count, item in enumerate(items):
        room -= _escaped_length(item) + 1
        if room < 0:
            return items[: max(count, 1)]
    return items
