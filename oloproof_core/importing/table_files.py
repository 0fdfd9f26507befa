"""Reads any table, in whichever format it has."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from oloproof_core.errors import OloproofError
from oloproof_core.importing import delimited, table_objects, table_parquet, table_workbook
from oloproof_core.importing.table import Table
from oloproof_core.scores.source import Source

_JSON = re.compile(r'\{\s*["}]|\[\s*[\[{\]]')


def table_format(source: Source) -> str | None:
    """`frame`, `parquet`, `workbook`, `json`, or `csv` for all else. None for a folder."""
    if source.rows is not None:
        return "frame"
    if source.path.is_dir():
        return None
    if source.head.startswith(b"PAR1"):
        return "parquet"
    if source.head.startswith(table_workbook.SIGNATURES):
        return "workbook"
    return "json" if _JSON.match(source.opening) else "csv"


def table_columns(source: Source) -> list[str]:
    """The headers, read quickly, to recognise a table by. Empty for what is no table.

    Of JSON, these are the first row's keys. A workbook has none until it is read.
    """
    with suppress(OloproofError):
        match table_format(source):
            case "frame":
                return table_objects.columns_in_memory(source.rows)
            case "parquet":
                return table_parquet.columns(source)
            case "json":
                return table_objects.first_keys(source)
            case "csv" if header := delimited.header_of(source):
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
            table = table_objects.read_in_memory(source, skip)
        case "parquet":
            table = table_parquet.read(source, skip)
        case "workbook":
            table = table_workbook.read(source, sheet)
        case "json":
            table = table_objects.read_json(source, skip)
        case "csv":
            table = delimited.read(source)
        case _:
            raise source.error("it is a folder. Name a file in it.")
    return replace(table, frame=table.frame[[c for c in table.frame.columns if not skip(c)]])
