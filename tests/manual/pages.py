"""The README and the pages under docs/."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GENERATORS = {
    page: ROOT / found[1] for page in PAGES if (found := re.search(r"<!-- Written by (\S+\.py)", page.read_text()))
}
WRITTEN = [page for page in PAGES if page not in GENERATORS]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def each_page(pages):
    pages = list(pages)
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def each_page_with(language):
    return each_page(page for page in PAGES if blocks(page, language))
