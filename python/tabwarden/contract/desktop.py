"""Commands for OS-level input. While `trusted.input` runs, the hub asks the extension which event to post next."""

from typing import Literal, TypedDict

from pydantic import Field

from tabwarden.contract.arguments import Args
from tabwarden.contract.commands import Act, Read
from tabwarden.contract.pictures import Point


class Stroke(Args):
    key: str = Field(
        pattern=r"^(\P{Cc}|Enter|Tab|Escape|Backspace|Delete|Home|End|Page(Up|Down)|Arrow(Up|Down|Left|Right))$"
    )
    shift: bool = False
    command: bool = False
    """Cmd on a Mac, and Ctrl elsewhere."""


class Post(Args):
    kind: Literal["raise", "move", "click", "keys"]
    x: float = 0
    y: float = 0
    """Screen coordinates, in the units in which the browser measures its windows."""
    density: float = 1
    """Device pixels per unit of `x` and `y`."""
    count: int = Field(1, ge=1, le=2)
    strokes: list[Stroke] = Field(default_factory=list)
    send_by: float = 0
    """The deadline in epoch milliseconds. The page holds off navigation only until then."""


class Next(Args):
    turn: str
    was_sent: bool | None = None
    """Whether the previous event was posted."""
    error: str | None = None


class Viewport(TypedDict):
    corner: Point | None
    """The viewport's position on the screen. Only Firefox reports it."""
    width: float
    height: float
    density: float


NEXT = Act[Next, Post | None]("desktop.next")
Read[Args, Viewport]("screen.viewport", "dom")
