"""What commands print, in which users' names stay text."""

import json
import sys
from collections.abc import Iterable, Sequence

import click

from oloproof_core._util.progress import PROGRESS
from oloproof_core.errors import printable


def show(text: str, *, err: bool = False) -> None:
    """Print text as it is, such as a reporter's, after wiping the progress line."""
    PROGRESS.info("")
    click.echo(text, file=sys.stderr if err else sys.stdout, nl=False, color=True)


def say(*lines: str) -> None:
    """Print lines, with any control character spelt out."""
    show("".join(f"{printable(line)}\n" for line in lines))


def show_json(result: object) -> None:
    """Print a model, or a list or dict of them, as JSON."""
    from pydantic_core import to_jsonable_python

    show(json.dumps(to_jsonable_python(result), indent=2) + "\n")


def table(rows: Iterable[Sequence[object]], headers: Sequence[str] = ()) -> list[str]:
    """Rows as lines with aligned columns."""
    from tabulate import tabulate

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    # Padding the headers as a row keeps them as narrow as the cells.
    text = tabulate(
        [headers, *cells] if headers else cells, tablefmt="plain", disable_numparse=True
    )
    return [line.rstrip() for line in text.split("\n")]
