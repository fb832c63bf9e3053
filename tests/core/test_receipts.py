"""Minting, verifying, checking and narrowing."""

import itertools
import pickle
import re
import string
import time

import pytest

from tabwarden.core import (
    MAX_EXPIRY,
    MAX_GENERATION,
    ExpiredReceipt,
    Guard,
    InvalidReceipt,
    MalformedReceipt,
    Origin,
    Rights,
    Verdict,
    receipt_node,
)

KEY, NEW_KEY = bytes(range(32)), bytes(range(1, 33))
GUARD = Guard(KEY)
SITE = Origin.parse("https://example.com")
ALPHABET = string.ascii_letters + string.digits + "-_"
ORIGINS = {
    "web": SITE,
    "other host": Origin.parse("https://www.example.com"),
    "other port": Origin.parse("https://example.com:8443"),
    "other scheme": Origin.parse("http://example.com"),
    "sandboxed": Origin.parse("https://example.com", sandboxed=True),
    "blank": Origin.parse("about:blank"),
    "unreported": Origin.parse(None),
}
LAYOUTS = [
    (origin, {"expiry": expiry, "node": node, "generation": generation})
    for origin, expiry, node, generation in itertools.product(
        [SITE, ORIGINS["blank"]], [None, MAX_EXPIRY], [0, 2**32 - 1], [0, MAX_GENERATION]
    )
]


@pytest.mark.parametrize("issued", ORIGINS)
def test_verdicts(issued):
    claims = GUARD.verify(GUARD.mint(1, ORIGINS[issued]))
    shown = ORIGINS | {"data": Origin.parse("data:,"), "unparseable": Origin.parse("http://")}
    expected = dict.fromkeys(shown, Verdict.MOVED)
    if issued in ("blank", "unreported"):
        expected |= {"blank": Verdict.MATCH, "unreported": Verdict.MATCH}
    else:
        expected |= {issued: Verdict.MATCH, "unreported": Verdict.UNKNOWN}
    assert {name: claims.check(origin) for name, origin in shown.items()} == expected
    assert claims.blank == (issued in ("blank", "unreported"))


def test_a_verdict_is_an_enum_member():
    verdict = GUARD.verify(GUARD.mint(1, SITE)).check(SITE)
    assert verdict is Verdict.MATCH is pickle.loads(pickle.dumps(verdict))
    assert verdict.name == "MATCH"


@pytest.mark.parametrize(("origin", "fields"), LAYOUTS)
def test_claims_are_what_was_minted(origin, fields):
    receipt = GUARD.mint(2**64 - 1, origin, rights=Rights.READ | Rights.CLOSE, **fields)
    assert re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{23,55}", receipt)
    claims = GUARD.verify(receipt)
    assert (claims.tab, claims.rights) == (2**64 - 1, 9)
    assert {name: getattr(claims, name) for name in fields} == fields
    assert receipt_node(receipt) == fields["node"]


def accepts(text):
    try:
        GUARD.verify(text)
    except InvalidReceipt:
        return False
    return True


@pytest.mark.parametrize(("origin", "fields"), LAYOUTS)
def test_every_change_of_one_character_is_refused(origin, fields):
    receipt = GUARD.mint(0x0123456789ABCDEF, origin, **fields)
    edits = {
        receipt[:index] + character + receipt[index + removed :]
        for index in range(len(receipt) + 1)
        for character in [*ALPHABET, *"+/= \n\0é\ud800", ""]
        for removed in (0, 1)
    }
    assert set(filter(accepts, edits)) == {receipt}


@pytest.mark.parametrize("text", ["", "abc", "A" * 43, "H" * 57, "\ud800" * 43, "H" * 10**6], ids=len)
def test_text_of_another_form_is_malformed(text):
    for read in (GUARD.verify, receipt_node):
        with pytest.raises(MalformedReceipt):
            read(text)


def test_a_foreign_receipt_is_neither_malformed_nor_expired():
    with pytest.raises(InvalidReceipt) as refusal:
        GUARD.verify(Guard(NEW_KEY).mint(1, SITE, expiry=5), now=10)
    assert refusal.type is InvalidReceipt


def test_a_receipt_is_refused_from_its_expiry_on():
    receipt = GUARD.mint(1, SITE, expiry=1000)
    assert GUARD.verify(receipt, now=999).expiry == 1000
    for now in (1000, 2**32 + 1, None):
        with pytest.raises(ExpiredReceipt):
            GUARD.verify(receipt, now=now)
    assert accepts(GUARD.mint(1, SITE, expiry=int(time.time()) + 3600))
    assert not accepts(GUARD.mint(1, SITE, expiry=0))


def test_kind_other_gets_no_receipt():
    with pytest.raises(ValueError, match=r"^Cannot issue a receipt for this tab URL$"):
        GUARD.mint(1, Origin.parse("file:///tmp/a"))


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("tab", 2**64 - 1),
        ("rights", 15),
        ("expiry", MAX_EXPIRY),
        ("node", 2**32 - 1),
        ("generation", MAX_GENERATION),
    ],
)
def test_a_number_out_of_range_is_refused_by_name(name, limit):
    for value in (-1, limit + 1, 2**200):
        with pytest.raises(ValueError, match=f"^{name} must be from 0 to {limit}$"):
            GUARD.mint(**{"tab": 1, "origin": SITE, name: value})


@pytest.mark.parametrize("length", [0, 31, 33])
def test_keys_are_32_bytes(length):
    with pytest.raises(ValueError, match=f"32 bytes long, not {length}"):
        Guard(bytes(length))
    with pytest.raises(ValueError, match=f"32 bytes long, not {length}"):
        Guard(KEY, previous=[bytes(length)])


def test_a_previous_key_verifies_and_does_not_mint():
    rotated = Guard(NEW_KEY, previous=[KEY])
    assert rotated.verify(GUARD.mint(1, SITE)).check(SITE) is Verdict.MATCH
    assert rotated.mint(1, SITE) == Guard(NEW_KEY).mint(1, SITE)


@pytest.mark.parametrize("origin", ORIGINS.values(), ids=ORIGINS)
def test_narrowing_keeps_tab_node_and_origin(origin):
    claims = GUARD.verify(GUARD.mint(9, origin, node=3, generation=4))
    narrowed = {"rights": Rights.READ, "expiry": 50}
    assert GUARD.narrow(claims, **narrowed) == GUARD.mint(9, origin, node=3, generation=4, **narrowed)
    assert GUARD.narrow(claims, generation=0, **narrowed) == GUARD.mint(9, origin, node=3, **narrowed)


def test_narrowing_never_adds_a_right():
    for held, asked in itertools.product(map(Rights, range(16)), repeat=2):
        claims = GUARD.verify(GUARD.mint(1, SITE, rights=held))
        if asked in held:
            assert GUARD.verify(GUARD.narrow(claims, rights=asked, expiry=None)).rights == asked
        else:
            with pytest.raises(ValueError, match="no right that it lacks"):
                GUARD.narrow(claims, rights=asked, expiry=None)


def test_narrowing_never_adds_time():
    claims = GUARD.verify(GUARD.mint(1, SITE, expiry=100), now=0)
    assert GUARD.verify(GUARD.narrow(claims, rights=15, expiry=100), now=0).expiry == 100
    for expiry in (101, None):
        with pytest.raises(ValueError, match="no later than its own"):
            GUARD.narrow(claims, rights=15, expiry=expiry)


def test_a_narrowed_receipt_lives_and_dies_with_the_key_of_its_source():
    claims = GUARD.verify(GUARD.mint(1, SITE))
    rotated, retired = Guard(NEW_KEY, previous=[KEY]), Guard(NEW_KEY)
    narrowed = rotated.narrow(claims, rights=1, expiry=None)
    assert rotated.verify(narrowed).check(SITE) is Verdict.MATCH
    with pytest.raises(InvalidReceipt):
        retired.verify(narrowed)
    with pytest.raises(InvalidReceipt):
        retired.narrow(claims, rights=1, expiry=None)


def test_claims_cannot_be_made_or_changed():
    claims = GUARD.verify(GUARD.mint(1, SITE, rights=1))
    with pytest.raises(AttributeError):
        claims.rights = 15
    with pytest.raises(TypeError):
        type(claims)()
