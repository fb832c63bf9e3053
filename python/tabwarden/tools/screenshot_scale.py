"""Explains how a screenshot's pixels map to click coordinates."""

import struct
from base64 import b64decode

from tabwarden.contract.pictures import Shot

# Enough to reach a JPEG's size, which follows a colour profile and some tables.
HEAD_LENGTH = 65_536
START_OF_FRAME = {0xC0, 0xC1, 0xC2}


def jpeg_size(picture: str) -> tuple[int, int]:
    head, at = b64decode(picture[:HEAD_LENGTH]), 2
    while head[at + 1] not in START_OF_FRAME:
        at += 2 + int.from_bytes(head[at + 2 : at + 4])
    height, width = struct.unpack_from(">HH", head, at + 5)
    return width, height


def _plus(offset: int) -> str:
    return f" {'+' if offset > 0 else '-'} {abs(offset)}" if offset else ""


def how_to_click(shot: Shot, *, is_viewport: bool) -> str | None:
    """The conversion rule as a sentence, or None if the pixels already are click coordinates."""
    width, height = jpeg_size(shot["picture"])
    scale = 1 if abs(width - shot["width"]) <= 1 else width / shot["width"]
    left, top = (round(offset) for offset in (shot["corner"]["x"], shot["corner"]["y"]))
    if scale == 1 and not left and not top and "pane" not in shot:
        return None
    x, y = (f"/ {scale:.4g}{_plus(offset)}" for offset in (left, top))
    size = f"The picture is {width}x{height} for {round(shot['width'])}x{round(height / scale)} CSS pixels"
    pane = f" It shows the whole of the scrolling pane {shot['pane']}." if "pane" in shot else ""
    rule = f"To click its point (px, py){' in that pane' if pane else ''}, pass x: px {x}, y: py {y}."
    reach = "" if is_viewport else " That holds until something scrolls, and only for a point that is in view."
    return f"{size}: scale {scale:.4g}.{pane} {rule}{reach}"
