"""Origin.parse and safe_url."""

import itertools
import json
from pathlib import Path

import pytest

from tabwarden.core import Origin, safe_url

WPT = Path(__file__).parents[3] / "shared/data/wpt/urltestdata.json"


@pytest.fixture(scope="module")
def wpt_cases():
    if not WPT.exists():
        pytest.skip(f"the web platform tests' URL data is not at {WPT}")
    entries = json.loads(WPT.read_text(encoding="utf-8"))
    cases = [entry for entry in entries if isinstance(entry, dict) and entry["base"] is None]
    assert len(cases) > 500
    return cases


def expected_of(case):
    """The kind, serialization and safe URL that follow from the parts that the test data gives."""
    if not case["input"]:
        return "unreported", None, ""
    if case.get("failure"):
        return "other", None, "(unparseable URL)"
    if case["protocol"] in ("http:", "https:"):
        origin = case.get("origin", f"{case['protocol']}//{case['host']}")
        return "web", origin, origin + case["pathname"]
    if case["protocol"] == "blob:" and case.get("origin", "").startswith("http"):
        return "web", case["origin"], "blob:"
    if (case["protocol"], case["pathname"]) == ("about:", "blank"):
        return "blank", None, "about:blank"
    return "other", None, case["protocol"]


def test_agrees_with_the_web_platform_tests(wpt_cases):
    for case in wpt_cases:
        origin = Origin.parse(case["input"])
        assert (origin.kind, origin.serialized, safe_url(case["input"])) == expected_of(case), case["input"]


@pytest.mark.parametrize(
    ("url", "kind", "text", "safe"),
    [
        ("HTTPS://me:pw@Example.COM:443/a?b#c", "web", "https://example.com", "https://example.com/a"),
        (
            "http://bücher.example:81",
            "web",
            "http://xn--bcher-kva.example:81",
            "http://xn--bcher-kva.example:81/",
        ),
        ("https://a.example\\@b.example/", "web", "https://a.example", "https://a.example/@b.example/"),
        ("https://a.example@b.example/", "web", "https://b.example", "https://b.example/"),
        ("https://example.com./", "web", "https://example.com.", "https://example.com./"),
        ("https://example.com/\ud800", "web", "https://example.com", "https://example.com/%EF%BF%BD"),
        ("blob:https://example.com/1234", "web", "https://example.com", "blob:"),
        ("about:blank", "blank", "about:blank", "about:blank"),
        ("about:blank?a#b", "blank", "about:blank", "about:blank"),
        (None, "unreported", "(no URL reported)", ""),
        ("", "unreported", "(no URL reported)", ""),
        ("about:srcdoc", "other", "(about: URL)", "about:"),
        ("about:blank/", "other", "(about: URL)", "about:"),
        ("blob:null/1234", "other", "(blob: URL)", "blob:"),
        ("data:text/html,secret", "other", "(data: URL)", "data:"),
        ("file:///home/me/secret", "other", "(file: URL)", "file:"),
        ("chrome-error://chromewebdata/", "other", "(chrome-error: URL)", "chrome-error:"),
        ("view-source:https://example.com", "other", "(view-source: URL)", "view-source:"),
        ("wss://example.com", "other", "(wss: URL)", "wss:"),
        ("example.com", "other", "(unparseable URL)", "(unparseable URL)"),
        (" ", "other", "(unparseable URL)", "(unparseable URL)"),
        ("https://\ud800.example", "other", "(unparseable URL)", "(unparseable URL)"),
    ],
)
def test_kinds(url, kind, text, safe):
    origin = Origin.parse(url)
    assert (origin.kind, str(origin), safe_url(url)) == (kind, text, safe)
    assert origin.serialized == (text if kind == "web" else None)
    assert origin.bindable == (kind != "other")
    assert (Origin.parse(url, sandboxed=True) == origin) == (kind != "web")


def test_no_two_kinds_share_a_representation():
    sandboxed = Origin.parse("https://example.com/a", sandboxed=True)
    assert (sandboxed.kind, sandboxed.serialized) == ("sandboxed", "https://example.com")
    origins = [sandboxed, *map(Origin.parse, ["https://example.com/a", "about:blank", None, "nonsense"])]
    for one, other in itertools.combinations(origins, 2):
        assert one != other
        assert str(one) != str(other)


def test_spellings_of_one_origin_are_one_value():
    spellings = ["http://127.0.0.1/a", "HTTP://0x7f.1:80?b", "blob:http://2130706433/c"]
    assert len(set(map(Origin.parse, spellings))) == 1
