"""A line of a trace. Within one version, a release may add fields: a reader skips those that it does not know."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

FORMAT = 1


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class ConsoleError(_Part):
    time: float
    """In Unix milliseconds, by the page's clock."""
    message: str


class View(_Part):
    """What the page showed when the call had ended."""

    title: str | None = None
    snapshot: str | None = None
    picture: str | None = None
    """A JPEG in base64."""
    missing: str | None = None
    """Why the snapshot or the picture is not there."""


class Report(_Part):
    """The part of a record that may contain secrets. The hub with the browser builds it, since it has the masks."""

    arguments: dict[str, Any] = {}
    reply: str | None = None
    error: str | None = None
    events: list[dict[str, Any]] = []
    tab: str | None = None
    url: str | None = None
    console: list[ConsoleError] = []
    view: View | None = None


class Record(Report):
    """A call, or a step of a batch."""

    v: int
    id: str
    time: datetime
    ms: float
    session: str
    agent: str | None = None
    token: str | None = None
    node: str | None = None
    tool: str
    batch: str | None = None
    """The id of the batch whose step it is."""
    verdict: str
    check: str | None = None
    lost: int | None = None
    """How many records before this one could not be written."""
