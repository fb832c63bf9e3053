"""Input through the operating system. While `trusted.input` runs, the hub asks the extension what to post."""

from typing import Literal, TypedDict

from pydantic import Field

from tabwarden.contract.arguments import Args
from tabwarden.contract.commands import Act, Read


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
    """On the screen, in the units that the browser measures its windows in."""
    density: float = 1
    """The device's pixels to each of those."""
    count: int = Field(1, ge=1, le=2)
    strokes: list[Stroke] = Field(default_factory=list)
    send_by: float = 0
    """In epoch milliseconds. Only until then does the page keep its document in the tab."""


class Next(Args):
    turn: str
    was_sent: bool | None = None
    """Of the last post."""
    error: str | None = None


class Corner(TypedDict):
    x: float
    y: float


class Viewport(TypedDict):
    corner: Corner | None
    """Only Firefox tells."""
    width: float
    height: float
    density: float


NEXT = Act[Next, Post | None]("desktop.next")
Read[Args, Viewport]("screen.viewport", "dom")
