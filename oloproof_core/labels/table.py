"""Opens a label file, a data frame or row dicts as one table of cells."""

import os
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import polars as pl

from oloproof_core._util.limits import MAX_NAME_LENGTH, MAX_ROWS, TOO_MANY_ROWS
from oloproof_core.errors import OloproofError
from oloproof_core.importing.table_files import read_table
from oloproof_core.scores.cells import Cells
from oloproof_core.scores.columns import column_name
from oloproof_core.scores.hashes import hashed_id
from oloproof_core.scores.source import Source

_IN_MEMORY = "the labels"


def open_labels(labels: Any) -> Cells:
    """The cells under their columns' usual names, or an error if they cannot be labels."""
    if isinstance(labels, str | os.PathLike | Source):
        source = Source.of(labels)
        table = read_table(source)
        cells = Cells(table.frame.rename(column_name), source.name, table.place)
    else:
        cells = Cells(_frame(labels), _IN_MEMORY, lambda row: f"row {row + 1}")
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
    ids = pl.Series("case_id", map(_within_limit, cells.frame["case_id"].fill_null("")), pl.String)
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


def _frame(labels: Any) -> pl.DataFrame:
    if isinstance(labels, pl.DataFrame | pl.LazyFrame):
        labels = labels.lazy().head(MAX_ROWS + 1).collect().iter_rows(named=True)
    elif hasattr(labels, "iloc") and hasattr(labels, "columns"):
        if levels := [name for name in labels.index.names if name and name not in labels.columns]:
            labels = labels.reset_index(levels)
        if labels.columns.has_duplicates:
            raise OloproofError(f"{_IN_MEMORY}: two columns have one name. Remove one.")
        labels = labels.astype(object).where(labels.notna(), None).to_dict("records")
    rows = list(islice(labels, MAX_ROWS + 1)) if isinstance(labels, Iterable) else [labels]
    if not all(isinstance(row, Mapping) for row in rows):
        raise OloproofError(f"{_IN_MEMORY}: expected a path, a data frame or row dicts.")
    if len(rows) > MAX_ROWS:
        raise OloproofError(f"{_IN_MEMORY}: {TOO_MANY_ROWS}")
    keys = dict.fromkeys(key for row in rows for key in row)
    if len(set(map(column_name, keys))) < len(keys):
        raise OloproofError(f"{_IN_MEMORY}: two columns have one name. Remove one.")
    return pl.DataFrame(
        pl.Series(column_name(key), [_text(row.get(key)) for row in rows], pl.String)
        for key in keys
    )


def _text(cell: object) -> str:
    # One blank turns a column of whole numbers into floats.
    whole = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
    return "" if cell is None or cell != cell else str(whole).encode(errors="replace").decode()
