"""Reads any table, in whichever format it has."""

import re
from collections.abc import Callable
from contextlib import suppress

from oloproof_core import importing as readers
from oloproof_core.errors import OloproofError
from oloproof_core.importing.table import ZIP, Table
from oloproof_core.scores.source import Source

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r'\{\s*["}]|\[\s*[\[{\]]')


def table_format(source: Source) -> str | None:
    """`frame`, `parquet`, `workbook`, `json`, or `csv` for all else. None for a folder."""
    if source.rows is not None:
        return "frame"
    if source.path.is_dir():
        return None
    if source.head.startswith(b"PAR1"):
        return "parquet"
    if source.head.startswith((ZIP, _OLD_WORKBOOK)):
        return "workbook"
    return "json" if _JSON.match(source.opening) else "csv"


def table_columns(source: Source) -> list[str]:
    """The headers, read quickly, to recognise a table by. Empty for what is no table.

    Of JSON, these are the first row's keys. A workbook has none until it is read.
    """
    with suppress(OloproofError):
        match table_format(source):
            case "frame":
                return readers.table_objects.columns_in_memory(source.rows)
            case "parquet":
                return readers.table_parquet.columns(source)
            case "json":
                return readers.table_objects.first_keys(source)
            case "csv" if header := readers.delimited.header_of(source):
                return header.cells
    return []


def read_table(
    source: Source, *, sheet: str | None = None, skip: Callable[[str], bool] | None = None
) -> Table:
    """CSV as people save it, JSON Lines, a JSON array, Parquet, a workbook or a data frame.

    `skip` says by header which columns you do not need, so that they may stay unread.
    """
    skip = skip or (lambda _: False)
    match table_format(source):
        case "frame":
            table = readers.table_objects.read_in_memory(source, skip)
        case "parquet":
            table = readers.table_parquet.read(source, skip)
        case "workbook":
            table = readers.table_workbook.read(source, sheet)
        case "json":
            table = readers.table_objects.read_json(source, skip)
        case "csv":
            table = readers.delimited.read(source)
        case _:
            raise source.error("it is a folder. Name a file in it.")
    return table._replace(frame=table.frame[[c for c in table.frame.columns if not skip(c)]])
