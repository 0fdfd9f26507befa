"""What commands print, in which users' names stay text."""

import json
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest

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
    cells = [[printable(str(cell)).strip() for cell in row] for row in (headers, *rows) if row]
    widths = [max(map(len, column)) for column in zip_longest(*cells, fillvalue="")]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
