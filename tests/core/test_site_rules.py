"""Patterns, and which rule wins."""

import itertools

import pytest

from tabwarden.core import Access, Origin, SiteRules, check_pattern

ALLOW, READ_ONLY, DENY = Access


def decide(default, rules, url):
    """Also shows that the order of the rules does not count."""
    orders = itertools.permutations(rules)
    (access,) = {SiteRules(default, order).decide(Origin.parse(url)) for order in orders}
    return access


@pytest.mark.parametrize(
    ("pattern", "covered", "uncovered"),
    [
        ("https://a.example", "https://a.example/x", "http://a.example https://www.a.example"),
        ("a.example", "http://a.example https://a.example https://a.example.", "https://aa.example"),
        ("a.example", "blob:https://a.example/1", "https://a.example.b.example https://a.example@b.example"),
        ("*://a.example", "http://a.example https://a.example", "https://b.example/a.example"),
        ("*.a.example", "https://a.example http://x.y.a.example https://x.a.example.", "https://xa.example"),
        ("a.example:8443", "http://a.example:8443 https://a.example:8443", "https://a.example"),
        ("a.example:80", "http://a.example https://a.example:80", "https://a.example"),
        ("https://a.example:443", "https://a.example", "https://a.example:8443"),
        ("http://localhost:*", "http://localhost http://localhost:3000", "https://localhost:3000"),
        ("*", "https://a.example http://[::1]:81", ""),
        ("https://*", "https://a.example:8443", "http://a.example"),
        ("*:8080", "http://a.example:8080", "http://a.example"),
        ("127.0.0.1", "http://0x7f.1 http://2130706433 http://[::ffff:127.0.0.1]", "http://127.0.0.2"),
        ("[::1]", "http://[0:0:0:0:0:0:0:1]", "http://[::2]"),
        ("::1", "http://[::1]", "http://[::]:1"),
        ("http://[0::1]:81/", "http://[::1]:81", "http://[::1]"),
        ("*.BÜCHER.example", "https://www.xn--bcher-kva.example", "https://bucher.example"),
        ("xn--bcher-kva.example", "https://bücher.example", ""),
        (" \tHTTPS://A.Example./\u00a0\r\n", "https://a.example", "http://a.example"),
        ("my_host.:81", "http://my_host:81", "http://my_host"),
    ],
)
def test_what_a_pattern_covers(pattern, covered, uncovered):
    for default, access in ((ALLOW, DENY), (DENY, ALLOW)):
        expected = dict.fromkeys(covered.split(), access) | dict.fromkeys(uncovered.split(), default)
        assert {url: decide(default, [(pattern, access)], url) for url in expected} == expected


@pytest.mark.parametrize(("default", "access"), list(itertools.product(Access, repeat=2)))
@pytest.mark.parametrize("pattern", ["a.example", "https://a.example", "*.example"])
def test_a_rule_without_a_port_restricts_other_ports_and_never_opens_them(pattern, default, access):
    stricter = max(default, access, key=lambda member: member.value)
    assert decide(default, [(pattern, access)], "https://a.example:8443") is stricter
    assert decide(default, [("*", default), (pattern, access)], "https://a.example:8443") is stricter


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("www.a.example", "*.www.a.example"),
        ("www.a.example", "https://*.a.example:443"),
        ("*.a.example", "*.example"),
        ("*.example", "https://*"),
        ("www.a.example:443", "https://www.a.example"),
        ("www.a.example", "www.a.example:*"),
        ("https://www.a.example", "www.a.example"),
    ],
)
def test_the_most_specific_rule_wins(narrow, wide):
    for winner, loser in itertools.permutations(Access, 2):
        assert decide(loser, [(narrow, winner), (wide, loser)], "https://www.a.example") is winner


def test_the_stricter_rule_wins_a_tie():
    for lenient, strict in itertools.combinations(Access, 2):
        assert decide(ALLOW, [("a.example", lenient), ("A.example./", strict)], "http://a.example") is strict


def test_one_port_of_a_denied_host_can_be_opened():
    rules = [("localhost", DENY), ("localhost:3000", ALLOW)]
    assert decide(ALLOW, rules, "http://localhost:3000") is ALLOW
    assert decide(ALLOW, rules, "http://localhost:3001") is DENY


@pytest.mark.parametrize("default", Access)
def test_kinds_that_are_not_web(default):
    rules = SiteRules(default, [("*", default), ("a.example", READ_ONLY)])
    assert rules.decide(Origin.parse("https://a.example", sandboxed=True)) is READ_ONLY
    assert rules.decide(Origin.parse("about:blank")) is ALLOW
    assert rules.decide(Origin.parse(None)) is ALLOW
    assert rules.decide(Origin.parse("file:///tmp/a")) is DENY


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (" ", "empty"),
        pytest.param("a" * 1025, "longer than 1024 bytes", id="long"),
        ("https://a.example/login", 'has a path.*write "https://a.example"'),
        ("*.a.example/*", r'has a path.*write "\*.a.example"'),
        ("a.example\\login", "has a path"),
        ("a.example/?next=https://b.example", 'has a query.*write "a.example"'),
        ("a.example#top", "has a fragment"),
        ("https://me:hunter2@a.example/x", "credentials"),
        ("me:hunter2@a.example", "credentials"),
        ("https://me:hunter2/x@a.example", "port"),
        ("a.example, b.example", "each site as a pattern of its own"),
        ("a.example,b.example", "each site as a pattern of its own"),
        ("a.exam\nple", "each site as a pattern of its own"),
        ("ftp://a.example", "scheme"),
        ("file:///tmp", "scheme"),
        ("about:blank", "scheme"),
        ("https:/a.example", "scheme"),
        ("a.example:", "port"),
        ("a.example:65536", "port"),
        ("a.example:80-90", "port"),
        ("a.example:80:81", "not a host"),
        ("*a.example", "wildcard"),
        ("www.*.example", "wildcard"),
        ("192.168.*.*", "wildcard"),
        ("*.127.0.0.1", "wildcard"),
        ("10.0.0.0/8", "address range"),
        (".a.example", r'write "\*.a.example"'),
        ("https://", "not a host"),
        ("a..example", "not a host"),
        ("'a.example'", "not a host"),
        ("256.0.0.1", "not a host"),
        ("\ud800.example", "not a host"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, message):
    with pytest.raises(ValueError, match=message) as refusal:
        check_pattern(pattern)
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(ValueError, match=message):
        SiteRules(ALLOW, [(pattern, DENY)])


def test_the_number_of_rules_is_limited():
    rules = [("*", DENY)] * 10_000
    assert SiteRules(ALLOW, rules).decide(Origin.parse("http://a")) is DENY
    with pytest.raises(ValueError, match="more than 10000 site rules"):
        SiteRules(ALLOW, [*rules, ("*", DENY)])
