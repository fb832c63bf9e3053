"""Traces and HAR files hide credentials that Tabwarden was never told of."""

import json
from base64 import b64decode, b64encode

import pytest

from tabwarden.secrets.credentials import hide_credentials
from tabwarden.secrets.masks import FieldMask, Mask, Masks
from tabwarden.tools.har import har

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2lnbmF0dXJl"
SECRET = "k7Qz-Xw9p-é"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((f"https://a.example/?x=1&{name}=*&y=2", "abc") for name in ("code", "key", "sig", "jwt", "X-Amz-Signature")),
        ("/done#accessKey=*", "abc"),
        ("?next=%2Fdone%3Fcode%3D*", "abc"),
        ("?s=*&page=2", "9f86d081884c7d659a2feaa0c55ad015"),
        ("?t=*", "123e4567-e89b-42d3-a456-426614174000"),
        ("?blob=*", "n4bQgYhMfWWaL%2BqgxVrQFaO%2FTxs%3D"),
        ("/reset/*/confirm", "n4bQgY8hMf3WaLq7gxVrQFa2OTxs"),
        ("The server refused *, try again", JWT),
        ('{"data":"*"}', JWT),
        ("Using * now", "sk-" + "a1" * 12),
        ("* is the id", "AKIA" + "EXAMPLE0" * 2),
        ("*-----END", "-----BEGIN RSA PRIVATE KEY-----\nabc\ndef\n"),
        ('{"code": "*", "next": "x"}', "482913"),
        ('{"password":"*","next":"x"}', 'a \\"b'),
        ('"{\\"token\\":\\"*\\"}"', "abc"),
        ("{token: '*'}", "abc"),
    ],
)
def test_a_credential_is_hidden_by_its_name_or_its_shape(text, value):
    hidden = hide_credentials(text.replace("*", value))
    assert hidden == text.replace("*", "[hidden]") == hide_credentials(hidden)


@pytest.mark.parametrize(
    "text",
    [
        "https://a.example/commit/9f86d081884c7d659a2feaa0c55ad015?zipcode=12345&q=best+laptops+2026+under+1000",
        "?from=2026-12-27T13%3A14%3A09Z&next=%2Faccount%2Fsettings%2Fprofile",
        '{"code":"ENOENT","key":"Enter","token":""}',
        "keys.filter(key=>event.key==key); document.getElementsByClassName2Columns()",
        'ref=3_14 textbox "Code" value="{{secret:PIN}}" href="/?pin={{secret:PIN}}"',
        "data:image/png;base64," + b64encode(bytes(range(256)) * 10).decode(),
    ],
    ids=lambda text: text[:20],
)
def test_other_text_is_left(text):
    assert hide_credentials(text) == text


def body_of(data, kind, masks):
    body = {"type": kind, "base64": b64encode(data).decode(), "isCut": False}
    (entry,) = har([{"url": "/", "method": "GET", "time": "", "received": body}], masks)["log"]["entries"]
    return entry["response"]["content"]


@pytest.mark.parametrize("codec", ["utf-8", "iso-8859-1", "utf-16-le", "utf-16-be"])
def test_a_body_is_masked_in_any_encoding_declared_or_not(codec):
    masks, text = Masks([Mask("{{secret:A}}", SECRET)]), f"Zoë sent {SECRET} and {JWT} today"
    clean = "Zoë sent {{secret:A}} and [hidden] today"
    assert body_of(text.encode(codec), f"text/plain; charset={codec.replace('6-', '6')}", masks)["text"] == clean
    binary = body_of(b"\x89\0\0\xd8" + text.encode(codec) + b"\xff", "", masks)
    assert b64decode(binary["text"]) == b"\x89\0\0\xd8" + clean.encode(codec) + b"\xff"


def test_a_fields_name_masks_its_value_in_a_body_and_none_of_the_files_own_keys():
    masks = Masks(fields=[FieldMask("{{secret:PIN}}", "text")])
    content = body_of(b'{"text": 2026, "year": 2026}', "application/json", masks)
    assert json.loads(content["text"]) == {"text": "{{secret:PIN}}", "year": 2026}
