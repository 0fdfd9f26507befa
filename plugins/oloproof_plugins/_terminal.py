"""Tables for a terminal, in which users' names stay text."""

from collections.abc import Iterable, Sequence

from oloproof_core import printable

WIDTH = 100


def table(rows: Iterable[Sequence[object]], headers: Sequence[str] = ()) -> list[str]:
    from tabulate import tabulate

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    # Padding the headers as a row keeps them as narrow as the cells.
    text = tabulate(
        [headers, *cells] if headers else cells, tablefmt="plain", disable_numparse=True
    )
    return [line.rstrip() for line in text.split("\n")]
