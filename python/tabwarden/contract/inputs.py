"""Commands that stand for a person's pointer and keyboard."""

from typing import Any, Literal

from pydantic import Field

from tabwarden.contract.arguments import Args, Element, Milliseconds, Phrase, Selector, Target, Text, Typed
from tabwarden.contract.commands import EFFECTS, LOOKUP, Act, Input, Read, main, page

MAX_FIELDS = 500
MAX_KEYSTROKES = 20_000

_SHARED = (
    *(
        "scrolling",
        "actionability",
        "focus",
        "forms",
        "keys",
        "caret",
        "pointer-capture",
        "hover-styles",
        "sliders",
        "pointer",
    ),
    *("editors", "fields", "file-chooser", "clipboard", "default-actions"),
)
_SHARED_MAIN = (
    "deferred",
    "beforeunload",
    "editors",
    "data-transfer",
    "windows",
    "pointer-and-focus",
    "file-chooser",
    "clipboard",
)
ACTING = LOOKUP + EFFECTS + page(*(f"input/{name}" for name in _SHARED)) + main(*_SHARED_MAIN)
KEYBOARD = ACTING + page("input/keyboard", "input/typing")
_FILES = ACTING + page("input/upload")
_REACT_SELECT = ACTING + page("input/react-select") + main("react-select")


class Modified(Args):
    modifiers: list[str] = Field(default_factory=list, max_length=8, description="cmd, ctrl, shift, alt")


class Pointing(Modified, Target):
    pass


class Drag(Modified):
    source: Target
    target: Target


class Scroll(Modified, Element):
    direction: Literal["up", "down", "left", "right"] = "down"
    amount: float = Field(500, ge=0, description="Pixels")


class ScrollTo(Args):
    x: float = 0
    y: float = 0


class ScrollToElement(Element):
    text: Phrase | None = None
    block: Literal["start", "center", "end", "nearest"] = "center"
    timeout: Milliseconds = 10_000


CLICK = Input[Pointing, str]("pointer.click", ACTING, since_protocol_2=("modifiers",))
DOUBLE_CLICK = Input[Pointing, str]("pointer.doubleClick", ACTING, since_protocol_2=("modifiers",))
RIGHT_CLICK = Input[Pointing, str]("pointer.rightClick", ACTING, since_protocol_2=("modifiers",))
HOVER = Input[Pointing, str]("pointer.hover", ACTING, since_protocol_2=("modifiers",))
DRAG = Input[Drag, str]("drag.drag", ACTING + page("input/drag"), since_protocol_2=("modifiers",))
SCROLL = Input[Scroll, str]("scroll.by", ACTING, since_protocol_2=("modifiers",))
SCROLL_TO = Input[ScrollTo, str]("scroll.to", ACTING)
SCROLL_TO_ELEMENT = Input[ScrollToElement, str]("scroll.toElement", ACTING)


class Fill(Element):
    value: Typed


class FillForm(Args):
    fields: list[Fill] = Field(min_length=1, max_length=MAX_FIELDS)


class FillAndSubmit(FillForm):
    submit_selector: Selector | None = None


class Choose(Element):
    value: Typed = Field(description="Value or label")


class Verify(Element):
    expected: Text


class Replace(Element):
    text: Typed


FILL = Input[Fill, str]("fields.fill", ACTING)
FILL_FORM = Input[FillForm, str]("fields.fillForm", ACTING)
FILL_AND_SUBMIT = Input[FillAndSubmit, None]("fields.fillAndSubmit", ACTING)
SELECT = Input[Choose, str]("fields.select", ACTING)
VERIFY = Read[Verify, object]("fields.verify", ACTING)
REPLACE_EDITOR = Input[Replace, str]("editors.replace", ACTING)
REACT_SELECT = Input[Choose, dict[str, Any]]("reactSelect.set", _REACT_SELECT)
REACT_OPTIONS = Read[Element, object]("reactSelect.list", _REACT_SELECT)


class Press(Element):
    key: str = Field(min_length=1, max_length=100, description="Such as Enter, a, Control+A")
    modifiers: list[str] = Field(default_factory=list, max_length=8)


class Type(Element):
    text: Typed = Field(min_length=1, max_length=MAX_KEYSTROKES)


class PressWithClipboard(Press):
    copied: str | None = None


PRESS = Input[PressWithClipboard, str]("keyboard.press", KEYBOARD)
TYPE = Input[Type, str]("keyboard.type", KEYBOARD)


class File(Args):
    name: str
    type: str
    base64: str


class GiveFile(Element):
    file: File
    more: list[File] = Field(default_factory=list)
    verify_preview: bool = False


UPLOAD = Input[GiveFile, str]("files.upload", _FILES, since_protocol_2=("more",))
PASTE = Input[GiveFile, str]("files.paste", _FILES)


# Only the background sends the rest.
class FrameIndex(Args):
    index: int


class Lose(Args):
    is_same_origin: bool


class Adapted(Args):
    urls: list[str]


Act[Adapted, None]("hoverStyles.adapted", ACTING, at_once=True)
Act[Lose, None]("focusing.lose", ACTING, at_once=True)
Read[Args, int]("reach.frameIndex", ACTING)
Read[FrameIndex, None]("reach.checkFrame", ACTING)
