from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        # Drops control characters, so that text from a client or a node can't send terminal escapes.
        table.add_row(*("-" if cell is None else "".join(filter(str.isprintable, str(cell))) for cell in row))
    Console(markup=False, highlight=False, emoji=False).print(table)
