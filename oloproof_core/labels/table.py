"""Opens a label file, a workbook, a data frame or row dicts as one table of cells."""

import os
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import polars as pl

from oloproof_core._util.limits import MAX_NAME_LENGTH, MAX_ROWS
from oloproof_core.errors import OloproofError
from oloproof_core.importing.table_files import read_table, table_format
from oloproof_core.interface import option
from oloproof_core.scores.cells import Cells
from oloproof_core.scores.columns import VALUE_COLUMNS, column_name
from oloproof_core.scores.hashes import hashed_id
from oloproof_core.scores.source import Source

COLUMNS = {
    "case_id",
    "run_id",
    "run_name",
    "criterion",
    "sample_size",
    "repeat",
    "labeller",
    *VALUE_COLUMNS,
}
_IN_MEMORY = "the labels"


def open_labels(labels: Any, sheet: str | None = None) -> Cells:
    """The cells under their columns' usual names, or an error if they cannot be labels."""
    is_file = isinstance(labels, str | os.PathLike | Source)
    source = Source.of(labels) if is_file else Source.in_memory(_rows(labels), _IN_MEMORY)
    if sheet is not None and table_format(source) != "workbook":
        raise source.error(f"it is no workbook. Leave {option('sheet')} out.")
    table = read_table(source, sheet=sheet)
    frame = table.frame.drop("__index_level_0__", strict=False)
    if len(set(map(column_name, frame.columns))) < frame.width:
        raise table.header_error(source, "two columns have one name. Remove one.")
    cells = Cells(frame.rename(column_name), source.name, table.place)
    if "labeller" not in cells.frame:
        cells.frame = cells.frame.rename({"labeler": "labeller"}, strict=False)
    columns = set(cells.frame.columns)
    if cells.frame.is_empty():
        raise file_error(cells, "it has no rows. Export a sheet and label it.")
    if {"judge", "judge_version", "score_min"} & columns:
        raise file_error(cells, "it is a scores file, with a judge's values. Give people's labels.")
    for needed in (["case_id"], ["passed", "score", "preferred"]):
        if columns.isdisjoint(needed):
            raise file_error(cells, f"it has no column {' or '.join(needed)}. Add one.")
    for name, kind in cells.frame.schema.items():
        if name in COLUMNS and (kind.is_nested() or kind in (pl.Binary, pl.Object)):
            raise file_error(cells, f"its column {name} holds neither text nor numbers.")
    ids = cells.frame["case_id"]
    if ids.dtype == pl.String and (ids.str.len_chars() > MAX_NAME_LENGTH).any():
        ids = pl.Series("case_id", map(_within_limit, ids.fill_null("")), pl.String)
        cells.frame = cells.frame.with_columns(ids)
    return cells


def file_error(cells: Cells, problem: str) -> OloproofError:
    """The error to raise about the labels as a whole."""
    return OloproofError(f"{cells.file}: {problem}")


def _within_limit(case: str) -> str:
    """A run can hold so long a text only as its hash."""
    if len(case.strip()) <= MAX_NAME_LENGTH:
        return case
    return hashed_id(unicodedata.normalize("NFC", case.strip()))


def _rows(labels: Any) -> Any:
    if isinstance(labels, pl.DataFrame | pl.LazyFrame):
        return labels.lazy().head(MAX_ROWS + 1).collect()
    if hasattr(labels, "iloc") and hasattr(labels, "columns"):
        return labels
    rows = list(islice(labels, MAX_ROWS + 1)) if isinstance(labels, Iterable) else [labels]
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise OloproofError(f"{_IN_MEMORY}: expected a path, a data frame or row dicts.")
    return rows
