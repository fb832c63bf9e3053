"""Writes the methods of the Python API from the tool table. With --check, fails if they are stale."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any, get_type_hints

from pydantic.alias_generators import to_snake

from tabwarden.contract.arguments import Mark
from tabwarden.guard.call import InTab
from tabwarden.services.navigation import Navigator
from tabwarden.tools.catalog import select_tools
from tabwarden.tools.results import Images
from tabwarden.tools.table import Tool

FILE = Path(__file__).parent.parent / "python/tabwarden/client/methods.py"
HEAD = '''\
"""A method for each tool. Written by scripts/write_client.py: change the tool, not this file."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Generic, Literal, TypeVar, cast

TabT = TypeVar("TabT")


class BrowserMethods(ABC, Generic[TabT]):
    @abstractmethod
    async def _call(self, tool: str, arguments: dict[str, Any]) -> Any: ...

    @abstractmethod
    async def _open(self, tool: str, arguments: dict[str, Any]) -> TabT: ...

{browser}

class TabMethods(ABC):
    @abstractmethod
    async def _call(self, tool: str, arguments: dict[str, Any], *, renews: bool = False) -> Any: ...

{tab}
'''
TYPES = {"string": "str", "number": "float", "boolean": "bool", "object": "Mapping[str, Any]"}
POSITIONAL = ("url", "script", "steps")
RENEWING = ("safari_get_receipt", "safari_revoke_receipts")


def type_of(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return f"Literal{schema['enum']}"
    return f"Sequence[{type_of(schema['items'])}]" if schema["type"] == "array" else TYPES[schema["type"]]


def parameter(tool: Tool, name: str, schema: dict[str, Any]) -> str:
    field = tool.model.model_fields.get(to_snake(name))
    marks = repr(field and (field.annotation, field.metadata))
    kind = "int | str" if name == "frame" else type_of(schema)
    if Mark.FILE_TO_READ.name in marks or Mark.FILE_TO_WRITE.name in marks:
        kind = "str | PathLike[str]" + (" | Sequence[str | PathLike[str]]" if "list" in marks else "")
    return f"{to_snake(name)}: {kind}{'' if name in tool.schema.get('required', []) else ' | None = None'}"


def result_of(tool: Tool) -> str:
    hint = get_type_hints(tool.handler)["return"]
    named = {object: "Any", type(None): "Any", str: "str", Images: "bytes"}
    return named.get(hint) or re.sub(r"\w+\.", "", str(hint))


def method(tool: Tool) -> str:
    # A Tab supplies the receipt itself, and Python needs no JSON text for a dictionary.
    hidden = {field.alias or name for name, field in tool.place.model_fields.items()} - {"frame"}
    given = {name: part for name, part in tool.schema["properties"].items() if name not in hidden}
    given = {name: part for name, part in given.items() if not name.endswith("Json")}
    first = [parameter(tool, name, part) for name, part in given.items() if name in POSITIONAL][:1]
    rest = [each for name, part in given.items() if (each := parameter(tool, name, part)) not in first]
    signature = ", ".join(["self", *first, *["*"] * bool(rest), *rest])
    arguments = f"{tool.name!r}, {{{', '.join(f'{name!r}: {to_snake(name)}' for name in given)}}}"
    if tool.service is Navigator or tool.name in RENEWING:
        arguments += ", renews=True"
    result, call = result_of(tool), f"await self._call({arguments})"
    if tool.name == "safari_new_tab":
        result, call = "TabT", f"await self._open({arguments})"
    elif result != "Any":
        call = f"cast({result}, {call})"
    about = textwrap.fill(tool.description.replace("safari_", ""), 105, subsequent_indent=" " * 8)
    name = tool.name.removeprefix("safari_")
    return f'    async def {name}({signature}) -> {result}:\n        """{about}"""\n        return {call}\n'


def source() -> str:
    tools = select_tools("all").values()
    text = HEAD.format(
        browser="\n".join(method(tool) for tool in tools if not issubclass(tool.place, InTab)),
        tab="\n".join(method(tool) for tool in tools if issubclass(tool.place, InTab)),
    )
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(FILE)]
    return subprocess.run(formatter, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


if __name__ == "__main__":
    if "--check" not in sys.argv:
        FILE.write_text(source())
    elif FILE.read_text() != source():
        sys.exit(f"{FILE.name} is stale. Run `python scripts/write_client.py`.")
