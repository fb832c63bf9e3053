"""What a tool gives back, apart from any transport."""

from dataclasses import dataclass

from pydantic_core import to_json

from tabwarden.errors import TabwardenError

MAX_RESULT_LENGTH = 2_000_000


@dataclass(frozen=True)
class Image:
    base64: str
    media_type: str


@dataclass(frozen=True)
class Result:
    content: list[str | Image]
    """The tool's own result first, so that it parses as it is; then any notes."""
    is_error: bool = False


class PartialResult(TabwardenError):
    """A failure that still has something to hand over, such as the receipt of a tab that did not load."""

    def __init__(self, reason: str, value: object) -> None:
        super().__init__(reason)
        self.value = value


def failure(message: str) -> Result:
    return Result([message], is_error=True)


def render(value: object) -> str | Image:
    if isinstance(value, Image):
        return value
    text = value if isinstance(value, str) else to_json(value).decode()
    if len(text) > MAX_RESULT_LENGTH:
        return f"{text[:MAX_RESULT_LENGTH]}\n[Cut at the limit of {MAX_RESULT_LENGTH} characters. Ask for less.]"
    return text


def excerpt(text: str, offset: int, max_length: int) -> str:
    """A part of a long text, with the cut marked and the way to go on."""
    end = offset + max_length
    if offset and offset >= len(text):
        raise TabwardenError(f"offset {offset} is past the end: there are {len(text)} characters. Use a lower one.")
    if end >= len(text):
        return text[offset:]
    return f"{text[offset:end]}\n[Cut at {end} of {len(text)} characters. For the rest, pass offset: {end}.]"
