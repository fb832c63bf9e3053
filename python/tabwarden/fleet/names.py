"""Nodes' names, numbers and labels."""

import re
import zlib

from tabwarden.errors import TabwardenError

# A name is one token of a NATS subject, so it can hold no dot and no wildcard.
NODE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")
MAX_LABELS = 32
MAX_LABEL_LENGTH = 100


def folded(text: str) -> str:
    """Normalizes a name or label, ignoring case and surrounding spaces."""
    return text.strip().casefold()


def node_name(given: str) -> str:
    if not NODE_NAME.fullmatch(name := folded(given)):
        raise TabwardenError(
            f"{given[:80]!r} can't be a node's name. Use up to 63 letters, digits, dashes and underscores, "
            "starting with a letter or a digit, such as `mac-1`."
        )
    return name


def node_number(name: str) -> int:
    """The number that receipts carry; 0 means no node. NATS permissions tie a node to its name, and so to this."""
    return zlib.crc32(name.encode()) or 1


def parse_labels(given: list[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for text in given:
        key, _, value = map(folded, text.partition("="))
        if not key or not value or "=" in value or len(text) > MAX_LABEL_LENGTH or not text.isprintable():
            raise TabwardenError(
                f"{text[:80]!r} can't be a label. Give each --label one KEY=VALUE of up to {MAX_LABEL_LENGTH} "
                "characters, such as `region=eu`."
            )
        if labels.setdefault(key, value) != value:
            raise TabwardenError(f"The label {key!r} is given as both {labels[key]!r} and {value!r}. KeepAlive one.")
    if len(labels) > MAX_LABELS:
        raise TabwardenError(f"A node has at most {MAX_LABELS} labels. Leave some out.")
    return labels
