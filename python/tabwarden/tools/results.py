"""What a tool gives back, as data. `mcp/render.py` turns it into text."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from tabwarden.contract.events import IN_ORDER, AnyEvent
from tabwarden.errors import BrowserError, PartialResult, Refusal, TabwardenError
from tabwarden.secrets.masks import Masks


@dataclass(frozen=True)
class Image:
    base64: str
    media_type: str


class Images(list[Image]):
    """The parts of one long screenshot."""


@dataclass(frozen=True)
class Failure:
    message: str
    check: str | None = None
    """The guard's check that refused the call, if any."""
    code: str | None = None
    """The extension's error code, if any."""


@dataclass(slots=True)
class Outcome:
    value: Any = None
    """Text or JSON data. A failure may have some too, such as the receipt of a tab that did not load."""
    images: list[Image] = field(default_factory=list)
    events: list[Annotated[AnyEvent, IN_ORDER]] = field(default_factory=list)
    failure: Failure | None = None

    def succeed(self, result: object) -> None:
        if isinstance(result, Image):
            self.images.append(result)
        elif isinstance(result, Images):
            self.images += result
        else:
            self.value = result

    def fail(self, error: TabwardenError) -> None:
        check = error.check if isinstance(error, Refusal) else None
        self.failure = Failure(str(error), check, error.code if isinstance(error, BrowserError) else None)
        self.value = error.value if isinstance(error, PartialResult) else None

    def mask(self, masks: Masks) -> None:
        self.value = masks.apply_within(self.value)
        self.failure = self.failure and replace(self.failure, message=masks.apply(self.failure.message))
        self.events = [
            event.model_copy(
                update={name: masks.apply_within(value) for name, value in event if name not in {"kind", "outcome"}}
            )
            for event in self.events
        ]
