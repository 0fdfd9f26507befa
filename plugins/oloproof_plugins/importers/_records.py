"""The rows of a table that a tool wrote, or that its user saved from a data frame."""

import ast
import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from oloproof_core import ImportOptions, OloproofError, Source
from oloproof_core.kit import read_table, table_columns, table_format

Record = dict[str, Any]
_OPENING_BYTES = 64 * 1024


def column_names(source: Source) -> set[str]:
    """The columns to recognise a tool's table by. None for a scores file."""
    names = set(_as_written(table_columns(source)))
    return set() if "criterion" in names else names


def workbook_columns(source: Source, signs: Sequence[bytes]) -> set[str]:
    """A workbook's columns. They take a whole reading, so only if its text opens with a sign."""
    if not source.head.startswith(b"PK"):
        return set()
    import zipfile
    import zlib

    damaged = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)
    with suppress(OloproofError, *damaged), source.open() as file, zipfile.ZipFile(file) as book:
        for name in {"xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"} & set(book.namelist()):
            with book.open(name) as member:
                opening = member.read(_OPENING_BYTES)
            if any(sign in opening for sign in signs):
                return set(read_table(source).frame.columns)
    return set()


def records(source: Source, options: ImportOptions) -> Iterator[tuple[str, Record]]:
    """Each row with its place. An empty cell is None."""
    for place, row in _rows(source, options):
        if not isinstance(row, dict):
            raise source.error("it is not a row of a table. Export it again.", place)
        for key, cell in row.items():
            if type(cell) is str:
                row[key] = cell.strip() or None
        yield place, row


def _rows(source: Source, options: ImportOptions) -> Iterator[tuple[str, Any]]:
    from oloproof_plugins.importers._typed_json import read_json_array, read_json_lines

    # A frame would flatten JSON's objects, and a case is known by the hash of a whole one.
    if table_format(source) != "json":
        table = read_table(source, sheet=options.sheet)
        names = _as_written(table.frame.columns)
        for index, cells in enumerate(table.frame.iter_rows()):
            yield table.place(index), dict(zip(names, cells, strict=True))
    elif source.opening.startswith("["):
        source.check_row_limit(b"},", other_rows=-1)
        yield from ((f"row {number}", row) for number, row in enumerate(read_json_array(source), 1))
    else:
        source.check_row_limit(b"\n")
        yield from read_json_lines(source, object)


def _as_written(headers: Sequence[str]) -> list[str]:
    """The headers as the tool spells them, where someone has retitled them: `User Input`."""
    names = [header.strip() for header in headers]
    if any("_" in name and name[:1].islower() for name in names):
        return names
    is_mixed = any(name[:1].islower() for name in names)
    return [n if is_mixed and " " not in n else n.lower().replace(" ", "_") for n in names]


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
