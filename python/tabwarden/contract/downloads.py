"""Commands on a tab's downloads. None needs a page, so they work in a blank tab too."""

from typing import Literal, NotRequired, TypedDict

from tabwarden.contract.arguments import Args
from tabwarden.contract.commands import Read


class Wait(Args):
    wait_ms: float


class OfDownload(Args):
    id: str


class DownloadState(TypedDict):
    id: str
    name: str
    sources: list[str]
    state: Literal["running", "saved", "to copy", "failed"]
    """`to copy`: the browser has saved the file where the hub can't read it."""
    path: NotRequired[str]
    obstacle: NotRequired[str]
    """What a running download is waiting for."""
    error: NotRequired[str]


class DownloadCopy(TypedDict):
    name: str
    content: NotRequired[str]
    """Base64."""
    wasFetchedAgain: NotRequired[bool]
    error: NotRequired[str]


OLDEST = Read[Wait, DownloadState | None]("downloads.oldest")
"""Replies when the oldest download has ended, or after `wait_ms`."""
COPY = Read[OfDownload, DownloadCopy]("downloads.copy")
FORGET = Read[OfDownload, None]("downloads.forget")


# Only the background sends this.
class AtUrl(Args):
    url: str


class FileCopy(TypedDict):
    content: str
    type: str
    disposition: str


Read[AtUrl, FileCopy]("files.fetch", "files")
