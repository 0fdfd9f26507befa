"""Finds the rows of totals or averages that close a spreadsheet."""

import re

import polars as pl

from oloproof_plugins.importers._table_names import is_index
from oloproof_plugins.importers._table_values import values_of

_LABEL = re.compile(
    r"((grand|sub|overall|macro|micro|weighted)[ _-]?)?"
    r"(totals?|sum|summe|gesamt|averages?|avg|mean|median|overall|"
    r"count|min|max|std|stdev|pass rate)"
    r"( ?/ ?\w+| score| \(.*\))?\.?:?",
    re.I,
)
_MOST_ROWS = 8


def cases_end(frame: pl.DataFrame) -> int:
    """How many rows are cases."""
    frame = frame[[name for place, name in enumerate(frame.columns) if not is_index(name, place)]]
    end = frame.height
    for row in reversed(range(max(1, end - _MOST_ROWS), end)):
        if not _is_summary(frame, row):
            break
        end = row
    return end


def _is_summary(frame: pl.DataFrame, row: int) -> bool:
    cells, labels = {}, []
    for column in frame:
        cells[column.name] = cell = values_of(column.slice(row, 1))
        if cell.kind not in ("number", "blank"):
            labels.append(str(column[row]).strip())
            if not _LABEL.fullmatch(labels[-1]):
                return False
    # A real case may be called `sum`, or lack its id, so those must also add up.
    if any(not label.islower() for label in labels):
        return True
    if not labels and cells[frame.columns[0]].kind != "blank":
        return False
    numbers = {name: cell.ends[0] for name, cell in cells.items() if cell.kind == "number"}
    return bool(numbers) and all(_adds_up(frame[name].head(row), n) for name, n in numbers.items())


def _adds_up(above: pl.Series, stated: float) -> bool:
    values = values_of(above)
    if values.kind not in ("number", "verdict"):
        return False
    numbers = (values.cells if values.numbers is None else values.numbers).cast(pl.Float64)
    # The row above may be the total that this one averages.
    figures = [
        f for part in (numbers, numbers.head(-1)) for f in (part.sum(), part.mean(), part.median())
    ]
    return any(isinstance(f, float) and abs(f - stated) <= 0.0051 for f in figures)
