"""Failures that are told to a person or an agent as they are.

TabwardenError      its message names the cause and the next step
    Refusal         the guard said no
    BrowserError    the extension's answer to a command, or the lack of one
"""

import json


class TabwardenError(Exception):
    pass


class Refusal(TabwardenError):
    """`check` names the one check that failed, for logs and metrics."""

    def __init__(self, check: str, message: str) -> None:
        super().__init__(f"Tab safety: {message}")
        self.check = check


class BrowserError(TabwardenError):
    """`code` is one of those in the extension's `background/errors.js`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def pasteable(tool: str, **arguments: object) -> str:
    """A call, written as advice that works when pasted."""
    return f"safari_{tool} {json.dumps(arguments, separators=(',', ':'))}"
