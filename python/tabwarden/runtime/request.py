"""A call, or one step of a batch, on its way through the dispatcher."""

from collections.abc import Awaitable, Callable, Container
from dataclasses import dataclass, field
from typing import Any

from tabwarden.guard.call import Touched
from tabwarden.guard.sessions import Cursor
from tabwarden.runtime.trace.format import Record
from tabwarden.tools.results import Outcome
from tabwarden.tools.table import Tool

Progress = Callable[[float, float | None, str | None], Awaitable[None]]


@dataclass(slots=True, eq=False)
class Request:
    """Its outcome is filled in as it goes."""

    tool: Tool
    arguments: dict[str, Any]
    cursor: Cursor
    progress: Progress
    permitted: Container[str]
    """The names of the tools that the caller's `--tools` lets run."""
    agent: str = ""
    """The caller's name. The stateless callers of one session each have their own."""
    batch: "Request | None" = None
    outcome: Outcome = field(default_factory=Outcome)
    touched: Touched = field(default_factory=Touched)
    # The rest is for traces.
    record: Record | None = None
    report: dict[str, Any] | None = None
    """From the node that ran it."""
    has_failed_step: bool = False

    @property
    def is_step(self) -> bool:
        return self.batch is not None
