"""Writes docs/command-line.md from the commands' parsers."""

# ruff: noqa: SLF001
# argparse has no public way to list a parser's arguments, and its own help differs between Python versions.

import argparse
import importlib
from collections.abc import Iterator
from pathlib import Path

from tabwarden.cli import COMMANDS

PAGE = Path(__file__).parent.parent / "docs" / "command-line.md"
HEAD = "# Command line\n\n<!-- Written by scripts/write_command_reference.py. Change the command, not this page. -->"


def parser_of(command: str | None) -> argparse.ArgumentParser:
    name, summary = (f"tabwarden {command}", COMMANDS[command]) if command else ("tabwarden", "serve MCP")
    parser = argparse.ArgumentParser(name, description=summary, allow_abbrev=False)
    importlib.import_module(f"tabwarden.cli.{command or 'serve'}").add_arguments(parser)
    return parser


def describe_argument(action: argparse.Action) -> str:
    value = "|".join(action.choices) if action.choices else str(action.metavar or action.dest.upper())
    value = {0: "", "?": f"[{value}]", "*": f"[{value} ...]"}.get(action.nargs, value)
    spelling = " ".join([*action.option_strings, value]).strip()
    return f"- `{spelling}`" + (f": {action.help}" if action.help else "")


def describe(parser: argparse.ArgumentParser, name: str, summary: str, level: str = "##") -> Iterator[str]:
    yield f"{level} `{name}`"
    yield f"{summary[0].upper()}{summary[1:]}."
    branches = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    own = [action for action in parser._actions if action not in branches and action.dest != "help"]
    if own:
        yield "\n".join(describe_argument(action) for action in own if action.help != argparse.SUPPRESS)
    for branch in branches:
        for choice in branch._choices_actions:
            yield from describe(branch.choices[choice.dest], f"{name} {choice.dest}", str(choice.help), "###")


def reference() -> str:
    parsers = map(parser_of, [None, *COMMANDS])
    blocks = [block for parser in parsers for block in describe(parser, parser.prog, str(parser.description))]
    return "\n\n".join([HEAD, *blocks]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference())
