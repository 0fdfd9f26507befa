"""Finds the rows of totals or averages that close a spreadsheet."""

import re

import polars as pl

from oloproof_core.kit import BLANKS
from oloproof_plugins.importers._table_names import is_id, is_index
from oloproof_plugins.importers._table_values import values_of

_LABEL = re.compile(
    r"((grand|sub|overall|macro|micro|weighted)[ _-]?)?"
    r"(totals?|sum|summe|gesamt|averages?|avg|mean|median|overall|"
    r"count|min|max|std|stdev|pass rate)"
    r"( ?/ ?\w+| score| \(.*\))?\.?:?",
    re.I,
)
_ALSO_NAMES = ("Max", "Min")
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
    words = [str(cell).strip() for cell in frame.row(row)]
    if not any(word.lower() in BLANKS or _LABEL.fullmatch(word) for word in words):
        return False
    cells = {column.name: values_of(column.slice(row, 1)) for column in frame}
    numbers = {name: cell.ends[0] for name, cell in cells.items() if cell.kind == "number"}
    blank = [name for name, cell in cells.items() if cell.kind == "blank"]
    texts = [str(frame[n][row]).strip() for n in cells if n not in numbers and n not in blank]
    labels = list(filter(_LABEL.fullmatch, texts))
    if any(is_id(name) and _is_own_id(frame[name], row) for name in numbers):
        return False  # `Average` is then a rating or a difficulty.
    if labels != texts:
        # Under any other label, only a figure that no case could have shows a summary.
        is_marked = labels or any(not frame[name].head(row).has_nulls() for name in blank)
        if not is_marked or not any(
            number not in (0, 1) and _holds_verdicts(frame[name].head(row))
            for name, number in numbers.items()
        ):
            return False
    elif any(not label.islower() and label not in _ALSO_NAMES for label in labels):
        return True
    elif not labels and frame.columns[0] not in blank:
        return False
    # A real case may be called `sum` or `Max`, or lack its id, so those must also add up.
    return bool(numbers) and all(
        _adds_up(frame[name].head(row), number, labels) for name, number in numbers.items()
    )


def _is_own_id(ids: pl.Series, row: int) -> bool:
    """Whether the number in an id column is a case's own, and not how many cases there are."""
    numbers = ids.head(row + 1).cast(pl.Float64, strict=False)
    return not numbers.has_nulls() and numbers[row] != row and numbers[row] not in numbers.head(row)


def _holds_verdicts(above: pl.Series) -> bool:
    values = values_of(above)
    return values.kind == "verdict" or values.is_binary


def _adds_up(above: pl.Series, stated: float, labels: list[str]) -> bool:
    values = values_of(above)
    if values.kind not in ("number", "verdict"):
        return False
    numbers = (values.cells if values.numbers is None else values.numbers).cast(pl.Float64)
    figures = []
    # The row above may be the total that this one averages.
    for part in (numbers, numbers.head(-1)):
        named = {"Max": [part.max()], "Min": [part.min()]}.get("".join(labels))
        figures += named or [part.sum(), part.mean(), part.median()]
    return any(isinstance(f, float) and abs(f - stated) <= 0.0051 for f in figures)
