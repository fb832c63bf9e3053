"""Puts placeholders in place of secrets in text from pages.

A long secret is found by its value, in the spellings that pages give it. A guessable one never is, because a page that
lists the guesses would show which is right. It is masked in the field that took it, and under that field's name.
"""

import json
import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

MIN_PART = 4
MIN_COMBINATIONS = 2**40
"""The threshold for a secret's length and alphabet. A page can list about 2**22 guesses."""
MIN_GUESSES = 10**8
"""The threshold for zxcvbn's estimate, which knows words, names, dates and common passwords."""
MAX_GUESSABLE_LENGTH = 64
MIN_CUT_LENGTH = 200
"""The hooks in pages mark any shorter text that they truncate with an ellipsis."""
MAX_SPACED_LENGTH = 40
"""The longest card or account number that a field may show in groups."""
MAX_COMMON_DIGITS = 7
"""A number this short may occur within a longer one, so it is matched only as a whole number."""
END_LENGTH = 128
"""A long secret is matched by its two ends, since browsers reject a regular expression for the whole."""

PLACEHOLDER = r"\{\{(?:secret|totp):\w+\}\}"
_SPACE = r"(?:\s|\+|%2B|%(?:25)?(?:20|09|0A|0D|C2%A0)|\\{1,4}[nrt]|&nbsp;)"
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[-+.\deE]+')


@lru_cache(maxsize=4096)
def is_guessable(value: str) -> bool:
    """Whether a page could guess the value. Case, spaces and hyphens don't count, since masks ignore them."""
    bare = re.sub(r"[\s-]", "", value).lower()
    if len(bare) > MAX_GUESSABLE_LENGTH:
        return False
    alphabet = sum(size for kind, size in ((r"\d", 10), ("[a-z]", 26), (r"[^\da-z]", 32)) if re.search(kind, bare))
    if alphabet ** len(bare) < MIN_COMBINATIONS:
        return True
    from zxcvbn import zxcvbn  # Imported late, since its word lists are slow to load.

    estimate = zxcvbn(bare)
    # zxcvbn counts only 10 guesses for each character that is part of no pattern.
    random = sum(len(part["token"]) for part in estimate["sequence"] if str(part["pattern"]) == "bruteforce")
    return bool(float(estimate["guesses"]) * (alphabet / 10) ** random < MIN_GUESSES)


def _spellings(character: str) -> str:
    """Returns a pattern for a character, plain or escaped for JSON (also nested), Markdown, a URL or HTML."""
    if character.isascii() and character.isalnum():
        return character
    plain = f"\\x{ord(character):02x}" if character.isascii() else character
    in_url = "".join(f"%(?:25)?{byte:02X}" for byte in character.encode())
    in_ascii = json.dumps(character)[1:-1].replace("\\", r"\\{1,4}") if not character.isascii() else r"&#?\w{2,6};"
    return rf"(?:{in_url}|{in_ascii}|\\{{0,15}}{plain})"


def _pattern(value: str) -> str:
    """Returns a regular expression for a value, which must be valid in JavaScript too."""
    bare = re.sub("[ -]", "", value)
    if bare.isascii() and bare.isalnum() and MIN_PART <= len(bare) <= MAX_SPACED_LENGTH and not bare.isalpha():
        spaced = rf"(?:{_SPACE}|\\?-){{0,3}}".join(bare)
        is_common = bare.isdigit() and len(bare) <= MAX_COMMON_DIGITS
        return rf"(?:(?<!\d)|(?<=%\w\d)){spaced}(?!\d)" if is_common else spaced
    value = re.sub(r"\s+", " ", value.strip())
    if (middle := len(value) - 2 * END_LENGTH) > 0:
        return rf"{_spelled(value[:END_LENGTH])}[\s\S]{{{middle},{9 * middle}}}?{_spelled(value[-END_LENGTH:])}"
    return _spelled(value)


def _spelled(text: str) -> str:
    parts = []
    for character, run in groupby(text):
        if character == " ":
            parts.append(f"{_SPACE}+")
        elif character == "\\":  # A pattern for each backslash would backtrack exponentially.
            parts.append(r"(?:\\|%(?:25)?5C)+")
        else:
            parts += map(_spellings, run)
    return "".join(parts)


@dataclass(frozen=True)
class Mask:
    placeholder: str
    value: str

    @cached_property
    def pattern(self) -> str:
        """The regular expression. Its first group matches a placeholder, so that masking twice changes nothing."""
        return f"({PLACEHOLDER})|{_pattern(self.value)}"

    @cached_property
    def _finder(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.IGNORECASE)

    @cached_property
    def _beginning(self) -> str | None:
        """The shortest start of the value that can't be guessed."""
        starts = (self.value[:length] for length in range(MIN_PART, len(self.value)))
        return next((start for start in starts if not is_guessable(start)), None)

    def apply(self, text: str) -> str:
        if self.value.isdigit() and text.startswith(("{", "[")) and self._finder.search(text) and _is_json(text):
            return _JSON_TOKEN.sub(lambda token: self._in_json(token[0]), text)
        return self._at_cut(self._replace(text))

    def _replace(self, text: str) -> str:
        return self._finder.sub(lambda found: found[1] or self.placeholder, text)

    def _in_json(self, token: str) -> str:
        if token.startswith('"'):
            return self._replace(token)
        return f'"{self.placeholder}"' if token == self.value else token

    def _at_cut(self, text: str) -> str:
        """Masks a secret at the end of text that was truncated before masking, such as a recorded header.

        What follows the beginning is not compared, or the rest could be guessed one character at a time.
        """
        kept = text.removesuffix("…")
        if (kept == text and len(text) < MIN_CUT_LENGTH) or not self._beginning:
            return text
        start = kept.find(self._beginning, max(len(kept) - len(self.value) + 1, 0))
        return text if start < 0 else f"{kept[:start]}{self.placeholder}{text[len(kept) :]}"


@dataclass(frozen=True)
class FieldMask:
    """Masks whatever is sent under the name of a field that took a guessable secret."""

    placeholder: str
    name: str

    def apply(self, text: str) -> str:
        """Masks the field's value in a URL's query or in form data."""
        name, value = _spelled(self.name), r"[^&#\s\"'\\<]++"
        pattern = rf"(?i)((?:[?&#]|&amp;){name}=){value}|(^{name}=){value}(?=&|$)"
        return re.sub(pattern, lambda found: f"{found[1] or found[2]}{self.placeholder}", text)

    def apply_to_json(self, text: str) -> str:
        pattern = rf'(?i)("{re.escape(self.name)}"\s*:\s*)(?:"(?:[^"\\]|\\.)++"|\d+)'
        return re.sub(pattern, lambda found: f'{found[1]}"{self.placeholder}"', text)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


class Masks:
    """A set of masks. Guessable `secrets` are left out. Those in `known` always apply: the reader typed them."""

    def __init__(
        self, secrets: Iterable[Mask] = (), fields: Iterable[FieldMask] = (), known: Iterable[Mask] = ()
    ) -> None:
        by_value = {*known, *(mask for mask in secrets if not is_guessable(mask.value))}
        self.all = sorted(by_value, key=lambda mask: -len(mask.value))  # One secret may contain another.
        self.fields = list(fields)

    def __bool__(self) -> bool:
        return bool(self.all or self.fields)

    def apply(self, text: str) -> str:
        for mask in self.all:
            text = mask.apply(text)
        for field in self.fields:
            text = field.apply(text)
        return text

    def apply_to_body(self, text: str) -> str:
        """Masks a request's or a response's body, including the values under the fields' JSON keys."""
        for field in self.fields:
            text = field.apply_to_json(text)
        return self.apply(text)

    def apply_within(self, data: Any) -> Any:
        """Masks every string in nested data. Keys of letters only are skipped, since those are Tabwarden's own."""
        if isinstance(data, dict):
            return {
                key if str(key).isalpha() else self.apply_within(key): self.apply_within(value)
                for key, value in data.items()
            }
        if isinstance(data, list | tuple):
            return [*map(self.apply_within, data)]
        return self.apply(data) if isinstance(data, str) else data


class MaskingFormatter(logging.Formatter):
    def __init__(self, layout: str, masks: Callable[[], Masks]) -> None:
        super().__init__(layout)
        self._masks = masks

    def format(self, record: logging.LogRecord) -> str:
        return self._masks().apply(super().format(record))
