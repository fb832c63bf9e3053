"""The interface of a display backend. It only queries and posts events; `leases` decides whether to post."""

from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from tabwarden.contract.desktop import Stroke
from tabwarden.errors import TabwardenError

Point = tuple[int, int]


class Window(NamedTuple):
    number: int
    pid: int | None


class NoInput(TabwardenError):
    """Nothing was posted."""


class Screen(Protocol):
    name: str
    """Identifies the display. Screens that share a pointer have the same name."""
    counts_pixels: bool
    """Whether its coordinates are device pixels, instead of the units in which a browser measures its windows."""

    def windows(self) -> list[Window]:
        """The programs' ordinary windows, the top one first, also those that are minimised."""

    def focused(self) -> Window | None: ...

    def is_at(self, window: Window, point: Point) -> bool:
        """Whether a click at the point would go to this window."""

    def obstacle(self) -> str | None:
        """Why input is unsafe now, such as a held key or a locked screen, or None."""

    def frozen(self) -> AbstractContextManager[None]:
        """Keeps other programs from changing the windows, where the system can."""

    def activate(self, window: Window) -> None: ...

    def pointer(self) -> Point: ...

    def put_pointer(self, point: Point) -> None:
        """Moves the pointer without posting an event."""

    def move(self, point: Point) -> None: ...

    def click(self, point: Point, count: int) -> None: ...

    def press(self, strokes: list[Stroke]) -> None:
        """Presses all the keys, or none if one of them is unavailable."""

    def close(self) -> None: ...
