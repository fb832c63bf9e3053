"""Hides credentials that Tabwarden was never told of, by their names and shapes. For traces and HAR files."""

import re

HIDDEN = "[hidden]"

_NAME = r"(?:passw(?:or)?d|pwd|secret|token|api[_-]?key|jwt|authorization|signature|credentials?|assertion|cookie)"
# These count only as whole words, as in `auth_code` or `accessKey`, and not in `zipcode`.
_WORD = (
    r"(?:(?<![a-z])|(?<=%3F)|(?-i:(?=[A-Z][a-z])))"
    r"(?:code|key|sig|auth|otp|pin|pass|pw|sid|session(?:_?id)?|ticket|verifier)"
)
_ANY_NAME = rf"(?=[acjkopstv])(?:{_NAME}|{_WORD})"  # The lookahead of first letters is for speed.
_NOT_MASKED = r"(?!\{\{|\*{4}|\[(?:hidden|receipt)\])"
_TOKEN_START = r"(?:(?<![\w-])|(?<=%[23]\w))"

# Each pattern keeps its first group, and hides the rest of the match.
_BY_NAME = (
    re.compile(r"(//[^\s/:@\"]{0,256}:)[^\s/\"]{1,256}(?=@)"),
    re.compile(rf"(?i)({_ANY_NAME}(?:=(?![=>])|%3D)){_NOT_MASKED}[^\s&#\"'\\<]+"),
    re.compile(
        rf"(?i)((?=[acjpst]){_NAME}\\?[\"']?: ?\\?([\"']))(?![\s,}}\]]){_NOT_MASKED}"
        r"(?:\\.|(?!\2)[^\\\n])+?(?=\\?\2[^\w])"
    ),
    # In JSON, `code` and `key` are mostly words such as ENOENT, so the value must have a digit.
    re.compile(rf"(?i)((?=[ackopstv]){_WORD}\\?[\"']: ?\\?[\"'])(?=[\w.~+/=-]*\d)[\w.~+/=-]{{6,}}"),
    re.compile(r"(\b(?:Bearer|Basic) )(?=[\w.~+/-]*[\d=])[\w.~+/=-]{12,}"),
)
_KNOWN_SHAPE = re.compile(
    rf"{_TOKEN_START}(?:eyJ[\w-]{{8,}}+\.[\w-]*+\.[\w.-]*"  # A JSON Web Token.
    r"|(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|ya29\.|tw_)(?=[\w-]{0,64}[A-Z\d])[\w-]{20,}"
    r"|A[KS]IA[A-Z\d]{16})"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=\\]*",
    re.ASCII,
)
_PARAMETER_VALUE = re.compile(r"(?<==)[\w.~+/%-]{20,}+=*", re.ASCII)
# The first group is a file in base64, such as a picture.
_LONG_WORD = re.compile(r"((?<![\w+/])[\w+/]{2048,})|[\w-]{24,}", re.ASCII)
_CHANGE_OF_CLASS = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=[a-z\d])|\d(?=[A-Za-z])")


def hide_credentials(text: str) -> str:
    text = _KNOWN_SHAPE.sub(HIDDEN, text)
    for pattern in _BY_NAME:
        text = pattern.sub(rf"\1{HIDDEN}", text)
    text = _PARAMETER_VALUE.sub(lambda found: HIDDEN if _is_random_parameter(found[0]) else found[0], text)
    return _LONG_WORD.sub(lambda found: HIDDEN if not found[1] and _is_random_word(found[0]) else found[0], text)


def names_credential(name: str) -> bool:
    """Whether a header of this name carries a credential."""
    return bool(re.search(rf"(?i){_ANY_NAME}$", name))


def _mixing(text: str) -> float:
    """How often digits, capitals and small letters alternate: about 0.6 in base64, 0.45 in hex and 0.1 in prose."""
    return len(_CHANGE_OF_CLASS.findall(text)) / len(text)


def _is_random_parameter(value: str) -> bool:
    is_mixed = _mixing(re.sub(r"%\w\w", "-", value)) >= 0.2 and re.search(r"\d", value)
    return bool(is_mixed or re.fullmatch(r"(?i)[\da-f-]{32,}", value))


def _is_random_word(word: str) -> bool:
    """Whether a word looks like a key. Hex does not count: outside a query, it is mostly an id or a digest."""
    return _mixing(word) >= 0.4 and all(re.search(kind, word) for kind in (r"\d", "[a-z]", "[A-Z]"))
