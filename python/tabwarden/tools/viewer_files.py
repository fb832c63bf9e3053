"""Reads a PDF or JSON file that a tab shows in the browser's built-in viewer, where content scripts find no text."""

from base64 import b64decode
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TypeVar

from tabwarden.contract import reading
from tabwarden.contract.arguments import Args
from tabwarden.errors import BrowserError, Refusal, TabwardenError
from tabwarden.guard.pages import Reader
from tabwarden.tools.pdf_text import SCREENSHOT_ADVICE, pdf_text

T = TypeVar("T")


@dataclass(frozen=True)
class ViewerFile:
    title: str
    url: str
    text: str


async def page_or_file(page: Reader, reading_the_page: Awaitable[T]) -> T | ViewerFile:
    """Reads the page, or else the file in its viewer. The file is tried only after a failure, so pages stay fast."""
    try:
        return await reading_the_page
    except (BrowserError, Refusal) as failure:
        if (failure.check if isinstance(failure, Refusal) else failure.code) not in {"unscriptable", "failed"}:
            raise
        file = await page.read(reading.FILE, Args())
        if file is None:
            raise
    return ViewerFile(file["title"], file["url"], await _text_of(file, page))


async def _text_of(file: reading.File, page: Reader) -> str:
    content, problem = b64decode(file.get("content", "")), file.get("problem")
    if b"%PDF-" in content[:1024]:
        text = await pdf_text(content)
    elif "json" in file.get("type", ""):
        text = content.decode(errors="replace")
    else:
        problem = problem or "its server did not give it again (the response is of another type)"
        raise TabwardenError(f"The browser's viewer keeps this file to itself, and {problem}. {SCREENSHOT_ADVICE}")
    page.note("The browser's viewer keeps the file to itself, so this is from its cache, or a second request.")
    return text
