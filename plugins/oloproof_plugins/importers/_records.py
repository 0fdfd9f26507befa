"""The rows of a table that a tool's user saved as CSV, JSON Lines, JSON or Parquet."""

import ast
import csv
import io
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

import polars as pl

from oloproof_core import Source
from oloproof_core.kit import MAX_FILE_BYTES
from oloproof_plugins.importers._typed_json import opening_keys

Record = dict[str, Any]


def column_names(source: Source) -> list[str]:
    """The columns, as far as the opening of the file shows them. None for a scores file."""
    if source.head.startswith(b"PAR1"):
        try:
            with source.open() as file:
                names = list(pl.read_parquet_schema(file))
        except (pl.exceptions.PolarsError, OSError):
            return []
    elif source.opening.startswith(("{", "[")):
        first = source.opening.removeprefix("[").encode()
        names = list(opening_keys(Source(source.name, content=first)))
    else:
        names = [
            name.strip(' "') for name in re.split(r"[,;\t]", source.opening.split("\n")[0].strip())
        ]
    return [] if "criterion" in names else names


def records(source: Source) -> Iterator[tuple[str, Record]]:
    """Each row with its place. An empty cell is None."""
    for place, row in _rows(source):
        if not isinstance(row, dict):
            raise source.error("it is not a row of a table. Export it again.", place)
        yield place, {key: None if cell == "" else cell for key, cell in row.items()}


def _rows(source: Source) -> Iterator[tuple[str, Any]]:
    if source.head.startswith(b"PAR1"):
        try:
            with source.open() as file:
                rows = pl.read_parquet(file).to_dicts()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise source.error("it is damaged or truncated Parquet. Export it again.") from None
        yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
    elif source.opening.startswith("["):
        yield from ((f"row {number}", row) for number, row in enumerate(source.json(), 1))
    elif source.opening.startswith("{"):
        yield from ((f"line {number}", row) for number, row in source.json_lines())
    else:
        text, number = source.text(), 0
        csv.field_size_limit(MAX_FILE_BYTES - 1)
        separator = max(",;\t", key=text.partition("\n")[0].count)
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        try:
            header = [name.strip() for name in next(lines, [])]
            for number, cells in enumerate(lines, 2):
                if any(cells):
                    yield f"row {number}", dict(zip(header, cells, strict=True))
        except (csv.Error, ValueError):
            raise source.error("it is damaged or truncated.", f"row {number}") from None


def nested(cell: object) -> Any:
    """The list or mapping that a cell holds as JSON or as Python prints it, or else the cell."""
    if not isinstance(cell, str) or not cell.startswith(("[", "{")):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(cell)))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return cell
