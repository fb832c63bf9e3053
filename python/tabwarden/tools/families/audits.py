"""Page audits for web developers."""

from typing import Any

from pydantic import Field

from tabwarden.contract import reading
from tabwarden.contract.arguments import Args, Count
from tabwarden.guard.pages import Reader
from tabwarden.tools.paging import Listed
from tabwarden.tools.table import tool


class CssCoverage(Listed):
    limit: Count = Field(100, gt=0, le=reading.MAX_ITEMS)


@tool()
async def css_coverage(page: Reader, args: CssCoverage) -> list[Any]:
    """Count each style sheet's rules that match nothing now."""
    return args.part_of(await page.read(reading.CSS_COVERAGE, args), page)


@tool()
async def webkit_compat(page: Reader, args: Args) -> object:
    """List the page's CSS that this browser lacks, and known Safari quirks."""
    return await page.read(reading.CSS_SUPPORT, args)


@tool(actions=("getPerformanceMetrics",))
async def performance_metrics(page: Reader, args: Args) -> object:
    """Get load timings, web vitals, resource sizes and memory."""
    return await page.read(reading.SPEED, args)


@tool()
async def inspect_viewport(page: Reader, args: Args) -> object:
    """Check the viewport meta tag."""
    return await page.read(reading.VIEWPORT_TAG, args)


@tool()
async def safe_area_insets(page: Reader, args: Args) -> object:
    """Get the safe-area insets, and whether the page uses them."""
    return await page.read(reading.SAFE_AREA, args)


@tool()
async def check_pwa(page: Reader, args: Args) -> object:
    """Check whether the page can be installed as an app."""
    return await page.read(reading.INSTALLABILITY, args)
