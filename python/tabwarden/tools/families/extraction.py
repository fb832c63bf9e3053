"""Structured data from a page."""

from typing import Any

from pydantic import Field
from pydantic_core import to_json

from tabwarden.contract import reading
from tabwarden.contract.arguments import Args, Count
from tabwarden.guard.pages import Reader
from tabwarden.tools.paging import Limited, Listed, Paged, Saved, fitting
from tabwarden.tools.table import tool

SUMMARY_LENGTH = 5000
ALL = 2**30


class ExtractTables(Saved, Limited, reading.Tables):
    pass


class ExtractImages(Listed):
    limit: Count = Field(50, gt=0, le=reading.MAX_ITEMS)


class ExtractLinks(reading.Links, Listed):
    pass


@tool()
async def extract_tables(page: Reader, args: ExtractTables) -> object:
    """Get tables as headers and rows."""
    if args.path:
        every = args.model_copy(update={"limit": ALL, "max_rows": ALL, "offset": 0})
        return await page.save(args.path, to_json((await page.read(reading.TABLES, every))["items"]).decode())
    reply = await page.read(reading.TABLES, args)
    tables, room = reply["items"], args.length
    for table in tables:
        table["rows"] = fitting(table["rows"], room)
        room -= len(to_json(table))
        if (end := args.offset + len(table["rows"])) < table["rowCount"]:
            cut = f"Table {table['index']} is cut at {end} of {table['rowCount']} rows"
            page.note(f"[{cut}. For the rest, pass offset: {end}.]")
    if len(tables) < reply["total"]:
        page.note(f"[Cut at {len(tables)} of {reply['total']} tables. Pass a higher limit, or a selector.]")
    return tables


@tool()
async def extract_meta(page: Reader, args: Args) -> object:
    """Get the page's meta tags, Open Graph data, JSON-LD and feeds."""
    return await page.read(reading.META, Args())


@tool()
async def extract_images(page: Reader, args: ExtractImages) -> list[Any]:
    """List the page's images."""
    return args.part_of(await page.read(reading.IMAGES, args), page)


@tool(core=True)
async def extract_links(page: Reader, args: ExtractLinks) -> list[Any]:
    """The page's links."""
    return args.part_of(await page.read(reading.LINKS, args), page)


@tool()
async def detect_forms(page: Reader, args: Listed) -> list[Any]:
    """List forms and their fields, each with a selector."""
    forms = args.part_of(await page.read(reading.FORMS, args), page)
    if any(len(form["fields"]) < form["fieldCount"] for form in forms):
        page.note("[A form has more fields than are listed. safari_snapshot shows them all.]")
    return forms


@tool()
async def analyze_page(page: Reader, args: Args) -> dict[str, Any]:
    """Summarize the page: metadata, headings, counts and its first text."""
    summary = await page.read(reading.SUMMARY, Args())
    if len(summary["text"]) > SUMMARY_LENGTH:
        page.note("The text goes on in safari_read_page, which takes that offset.")
    return {**summary, "text": Paged(max_length=SUMMARY_LENGTH).excerpt(summary["text"])}
