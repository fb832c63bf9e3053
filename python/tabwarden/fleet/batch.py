"""`run_script` in a fleet. A batch on one node goes there whole; any other is run by the gateway, step by step."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from tabwarden.core import InvalidReceipt, receipt_node
from tabwarden.errors import TabwardenError
from tabwarden.fleet.listing import tells_of_tabs
from tabwarden.tools.families.batch import Step, as_step_result, tool_for
from tabwarden.tools.results import Image, Result, failure, render
from tabwarden.tools.table import Tool


def stays_on_one_node(start: str, steps: list[Step]) -> bool:
    try:
        if any(tells_of_tabs(tool) or tool.group in {"browsers", "upkeep"} for tool in map(_tool_of, steps)):
            return False
        named = [receipt for step in steps if (receipt := step.arguments["receipt"])]
        return {receipt_node(str(receipt)) for receipt in named} <= {receipt_node(start)}
    except (TabwardenError, InvalidReceipt):
        return False


def _tool_of(step: Step) -> Tool:
    return tool_for(step.action)


async def run_across_nodes(steps: list[Step], run: Callable[[Tool, dict[str, Any]], Awaitable[Result]]) -> Result:
    results: list[dict[str, Any]] = []
    images: list[Image] = []
    notes: list[str] = []
    is_error = False
    for step in steps:
        try:
            result = await run(_tool_of(step), step.arguments)
        except TabwardenError as error:
            result = failure(str(error))
        value, *rest = result.content
        is_error = result.is_error
        outcome = _as_failure(str(value)) if is_error else {"result": as_step_result(images, value)}
        results.append({"action": step.action, **outcome})
        images += [item for item in rest if isinstance(item, Image)]
        notes += [item for item in rest if isinstance(item, str)]
        if is_error:
            break
    return Result([render(results), *images, *(["\n".join(notes)] if notes else [])], is_error)


def _as_failure(text: str) -> dict[str, Any]:
    """A failure that has something to hand over is JSON, with its reason under `error`."""
    with suppress(ValueError):
        if isinstance(value := from_json(text), dict) and "error" in value:
            return {"error": value["error"], "result": value}
    return {"error": text}
