"""All tools, and the sets of them that a client can choose."""

import difflib
import importlib
import pkgutil
from collections.abc import Container

from tabwarden.errors import TabwardenError
from tabwarden.tools import families
from tabwarden.tools.table import ACTIONS, TOOLS, Tool

for _family in pkgutil.iter_modules(families.__path__, f"{families.__name__}."):
    importlib.import_module(_family.name)

# Refusal messages recommend these tools, so `--tools` can't leave them out.
ALWAYS_LISTED = {"safari_get_receipt", "safari_close_tab"}
COVERED_BY = {"safari_click_and_open_popup": "safari_click"}
"""For each batch action that is no tool of its own, the tool that `--tools` must name."""


def find_tool(name: str) -> Tool:
    """Finds a tool by its name or by its batch action name."""
    if tool := TOOLS.get(name) or ACTIONS.get(name):
        return tool
    raise TabwardenError(f"There is no tool {name[:100]}. Upgrade Tabwarden.")


def select_tools(choice: str) -> dict[str, Tool]:
    """The tools to list. `choice` is a list of tool names, `core` and `all`."""
    chosen = set(ALWAYS_LISTED)
    for word in _words(choice):
        if word in {"all", "core"}:
            chosen |= {name for name, tool in TOOLS.items() if tool.core or word == "all"}
        elif (name := f"safari_{word.removeprefix('safari_')}") in TOOLS:
            chosen.add(name)
        else:
            near = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(name, TOOLS, 1, 0.8))
            raise TabwardenError(f"There is no tool {word!r}.{near} Give tool names, `core` or `all`.")
    return {name: tool for name, tool in TOOLS.items() if name in chosen}


def permitted_tools(choice: str) -> dict[str, Tool]:
    """The tools that may run, alone or in a batch. `core` only shortens the list that a client sees."""
    return TOOLS if "core" in _words(choice) else select_tools(choice)


def is_among(tool: Tool, tools: Container[str]) -> bool:
    return COVERED_BY.get(tool.name, tool.name) in tools


def _words(choice: str) -> list[str]:
    return choice.lower().replace(",", " ").split() or ["all"]
