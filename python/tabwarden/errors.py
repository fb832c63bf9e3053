"""Errors whose messages are shown to a user or an agent unchanged.

TabwardenError      its message names the cause and the next step
    Refusal         the guard said no
    PartialResult   a failure that still has something to hand over
    BrowserError    the extension's answer to a command, or the lack of one
"""

import json


class TabwardenError(Exception):
    pass


class Refusal(TabwardenError):
    """`check` names the one check that failed, for logs and metrics."""

    def __init__(self, check: str, reason: str, way_out: str = "") -> None:
        super().__init__(f"Tab safety: {reason} {way_out}".rstrip())
        self.check = check
        self.reason = reason


class PartialResult(TabwardenError):
    """A failure that still returns a value, such as the receipt of a tab that did not load."""

    def __init__(self, reason: str, value: object) -> None:
        super().__init__(reason)
        self.value = value


class BrowserError(TabwardenError):
    """`code` is one of those in `contract/commands.py`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def outcome_unknown(message: str) -> BrowserError:
    """Returns the error for a call that may or may not have run."""
    return BrowserError("unknown", message)


def pasteable(tool: str, **arguments: object) -> str:
    """Formats a tool call that an agent can paste."""
    return f"safari_{tool} {json.dumps(arguments, separators=(',', ':'))}"
