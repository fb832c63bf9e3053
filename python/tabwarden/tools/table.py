"""A tool is one declaration. Its schema, its guard, its batch action and its documentation all derive from it."""

import enum
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from pydantic.alias_generators import to_camel

from tabwarden.tools.arguments import Args, TabArgs
from tabwarden.tools.schema import flat_schema

Handler = Callable[[Any, Any], Awaitable[object]]
AnyHandler = TypeVar("AnyHandler", bound=Handler)


class Effect(enum.Enum):
    """What a tool does to a tab, and so what the guard asks of it."""

    READ = "read"
    ACT = "act"
    LOCATE = "locate"
    """Runs nothing in the page: an authentic receipt is enough, wherever the tab is."""
    NONE = "none"


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    group: str
    effect: Effect
    model: type[Args]
    handler: Handler
    actions: tuple[str, ...]
    core: bool
    needs_page: bool
    opens_tab: bool
    spans_frames: bool
    read_only: bool
    destructive: bool

    @cached_property
    def schema(self) -> dict[str, Any]:
        return flat_schema(self.model)


TOOLS: dict[str, Tool] = {}
ACTIONS: dict[str, Tool] = {}


def tool(
    effect: Effect,
    *,
    core: bool = False,
    actions: tuple[str, ...] = (),
    listed: bool = True,
    needs_page: bool = True,
    opens_tab: bool = False,
    spans_frames: bool = False,
    read_only: bool = False,
    destructive: bool = True,
) -> Callable[[AnyHandler], AnyHandler]:
    """Declares the tool `safari_<function name>`, described by its docstring.

    The handler takes a `HeldTab` (for `Effect.NONE`, a `Call`) and its argument model. It returns text,
    an `Image` or a JSON value, and fails by raising `TabwardenError`.

    core: is in `--tools core`.
    actions: names in `run_script`, besides the function's name in camelCase.
    listed: is a tool of its own, and not only a `run_script` action.
    needs_page: is refused on a blank tab.
    opens_tab: opens a tab in a session that has had none.
    spans_frames: shows frames that nobody named, as a picture does, so the site policy must allow them all.
    read_only, destructive: hints for clients. A `READ` tool is read-only anyway.
    """

    def declare(handler: AnyHandler) -> AnyHandler:
        model = list(inspect.signature(handler, eval_str=True).parameters.values())[1].annotation
        if effect is not Effect.NONE and not issubclass(model, TabArgs):
            raise TypeError(f"{handler.__name__} touches a tab, so its arguments must include `receipt`")
        declared = Tool(
            name=f"safari_{handler.__name__}",
            description=" ".join((handler.__doc__ or "").split()),
            group=handler.__module__.rpartition(".")[2],
            effect=effect,
            model=model,
            handler=handler,
            actions=(to_camel(handler.__name__), *actions),
            core=core,
            needs_page=needs_page,
            opens_tab=opens_tab,
            spans_frames=spans_frames,
            read_only=read_only,
            destructive=destructive,
        )
        if listed:
            TOOLS[declared.name] = declared
        ACTIONS.update(dict.fromkeys(declared.actions, declared))
        return handler

    return declare
