"""Mistakes that must fail the type check. mypy reports an `ignore` that is not needed, so scripts/lint tests these."""

from tabwarden.contract import inputs, reading
from tabwarden.contract.arguments import Args, Target
from tabwarden.guard.pages import Actor, Reader
from tabwarden.services.navigation import Navigator


async def a_reading_tool_that_acts(page: Reader, tab: Navigator, args: Target) -> None:
    await page.act(inputs.CLICK, args)  # type: ignore[attr-defined]
    await page.read(inputs.CLICK, args)  # type: ignore[arg-type]
    await tab.act(inputs.CLICK, args)  # type: ignore[attr-defined]


async def a_misspelt_command(page: Actor, args: Target) -> None:
    await page.act(inputs.CLIK, args)  # type: ignore[attr-defined]
    await page.act("pointer.click", args)  # type: ignore[arg-type]


async def wrong_arguments_or_result(page: Actor, args: Target) -> int:
    await page.act(inputs.FILL, args)  # type: ignore[misc]
    return await page.read(reading.SOURCE, Args())  # type: ignore[arg-type]
