"""The bytes of receipts and proofs, against Python's hmac and against vectors that never change."""

import base64
import hmac
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabwarden.core import Guard, Origin, Verdict, handshake_proof, handshake_verify

VECTORS = json.loads(Path(__file__).with_name("receipt_vectors.json").read_text(encoding="utf-8"))
SEEDED = settings(derandomize=True, deadline=None, max_examples=50)
HANDSHAKE = {"secret": b"s" * 32, "role": "hub", "port": 9224, "extension_nonce": "e1", "hub_nonce": "h1"}


def mint_as_documented(key, tab, origin, *, rights, expiry, node, generation):
    """Follows docs/receipt-format.md."""

    def mac(label, data=b""):
        return hmac.digest(key, label + b"\0" + data, "sha256")

    fields = {}
    if origin.serialized:
        sandboxed = bytes([origin.kind == "sandboxed"])
        fields[0x80] = mac(b"origin", tab.to_bytes(8) + sandboxed + origin.serialized.encode())[:6]
    if expiry is not None:
        fields[0x40] = expiry.to_bytes(4)
    if node:
        fields[0x20] = node.to_bytes(4)
    if generation:
        fields[0x10] = generation.to_bytes(2)
    header = bytes([0x10 | rights, sum(fields) | mac(b"key-id")[0] & 0x0F])
    body = header + tab.to_bytes(8) + b"".join(fields.values())
    return base64.urlsafe_b64encode(body + mac(b"receipt", body)[:16]).rstrip(b"=").decode()


def unsigned(bits):
    return st.just(0) | st.integers(0, 2**bits - 1)


@SEEDED
@given(
    key=st.binary(min_size=32, max_size=32),
    tab=unsigned(64),
    url=st.sampled_from([None, "about:blank", "http://[::1]:8080", f"https://{'long.' * 30}example"]),
    sandboxed=st.booleans(),
    fields=st.fixed_dictionaries(
        {
            "rights": unsigned(4),
            "expiry": st.none() | unsigned(32),
            "node": unsigned(32),
            "generation": unsigned(16),
        }
    ),
)
def test_receipts_agree_with_pythons_hmac(key, tab, url, sandboxed, fields):
    origin = Origin.parse(url, sandboxed=sandboxed)
    assert Guard(key).mint(tab, origin, **fields) == mint_as_documented(key, tab, origin, **fields)


@pytest.mark.parametrize("vector", VECTORS["receipts"], ids=lambda vector: vector["name"])
def test_receipts_of_version_1_still_open(vector):
    claims = Guard(bytes.fromhex(VECTORS["key"])).verify(vector["receipt"], now=VECTORS["now"])
    assert claims.tab == int(vector["tab"], 16)
    assert {name: getattr(claims, name) for name in vector["claims"]} == vector["claims"]
    assert claims.check(Origin.parse(vector["url"], sandboxed=vector["sandboxed"])) is Verdict.MATCH


@SEEDED
@given(st.binary(max_size=100), st.text(), unsigned(16), st.text(), st.text())
def test_proofs_agree_with_pythons_hmac(secret, role, port, extension_nonce, hub_nonce):
    message = f"tabwarden-bridge\n{role}\n{port}\n{extension_nonce}\n{hub_nonce}"
    proof = hmac.digest(secret, message.encode(), "sha256").hex()
    assert handshake_proof(secret, role, port, extension_nonce, hub_nonce) == proof
    assert handshake_verify(secret, role, port, extension_nonce, hub_nonce, proof)


@pytest.mark.parametrize(
    "change",
    [
        {"secret": b"t" * 32},
        {"role": "extension"},
        {"port": 9225},
        {"extension_nonce": "e2"},
        {"hub_nonce": "h2"},
    ],
)
def test_a_proof_holds_for_one_handshake(change):
    assert not handshake_verify(**HANDSHAKE | change, proof=handshake_proof(**HANDSHAKE))


def test_a_proof_has_one_spelling():
    proof = handshake_proof(**HANDSHAKE)
    for wrong in ("", proof[:-1], proof[:32], proof + "0", proof.upper()):
        assert not handshake_verify(**HANDSHAKE, proof=wrong)
