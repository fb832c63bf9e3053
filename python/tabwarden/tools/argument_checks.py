"""Finds unknown argument names, and drops the zeros that strict-mode models send for unused arguments."""

import difflib
from collections.abc import Iterator
from typing import Any

from pydantic.alias_generators import to_camel


def unknown_names(schema: dict[str, Any], given: object, also_known: frozenset[str] = frozenset()) -> Iterator[str]:
    """Yields a warning for each unknown name, nested ones included. It is no error, since older programs send some."""
    if isinstance(given, list):
        for item in given if "items" in schema else ():
            yield from unknown_names(schema["items"], item)
    elif isinstance(given, dict) and (known := schema.get("properties")) is not None:
        for name, value in given.items():
            if name in also_known or value is None:
                continue
            if part := known.get(name) or known.get(to_camel(name[:100])):
                yield from unknown_names(part, value) if isinstance(value, list | dict) else ()
            else:
                nearest = difflib.get_close_matches(name[:100], known, 1, 0)
                advice = f"The nearest known one is `{nearest[0]}`." if nearest else "This tool takes none."
                yield f"The argument {name[:100]!r} is unknown, and was ignored. {advice}"


def drop_unset_zeros(schema: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Drops the zeros that a model in strict mode sends for numbers that it doesn't use.

    Such a call has every argument, and some of them are empty. In any other call, 0 is a real value.
    """
    known = schema["properties"]
    if not (known.keys() <= given.keys() and any(value in (None, "") for value in given.values())):
        return given
    zeros = {name for name in known if given[name] == 0 and known[name]["type"] == "number"}
    # One zero coordinate is the top or left edge. Only the point (0, 0) counts as unset.
    coordinates = {name for name in known if name in ("x", "y") or name.endswith(("X", "Y"))}
    points = {name[:-1] for name in coordinates - zeros}
    meant = {name for name in coordinates if name[:-1] in points} | set(schema.get("required", []))
    return {name: value for name, value in given.items() if name in meant or name not in zeros}
