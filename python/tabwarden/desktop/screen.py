"""What a back end offers. It only looks and posts: `leases` decides whether anything may be posted."""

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
    """The same for all that share its pointer."""
    counts_pixels: bool
    """Whether its points are the device's pixels, or else those that a browser measures its windows in."""

    def windows(self) -> list[Window]:
        """The programs' ordinary windows, the top one first, also those that are minimised."""

    def focused(self) -> Window | None: ...

    def is_at(self, window: Window, point: Point) -> bool:
        """Whether a click at the point would go to this window."""

    def obstacle(self) -> str | None:
        """What would change the meaning of input, or take it elsewhere."""

    def frozen(self) -> AbstractContextManager[None]:
        """Keeps other programs from changing the windows, where the system can."""

    def activate(self, window: Window) -> None: ...

    def pointer(self) -> Point: ...

    def put_pointer(self, point: Point) -> None:
        """Without posting an event."""

    def move(self, point: Point) -> None: ...

    def click(self, point: Point, count: int) -> None: ...

    def press(self, strokes: list[Stroke]) -> None:
        """All of them, or none."""

    def close(self) -> None: ...
