"""What Python hands over in place of a file: frames, row dicts and plain values."""

from collections.abc import Iterable, Mapping, Set
from itertools import chain, islice
from typing import Any

import polars as pl

from oloproof_core._util.limits import MAX_ROWS, TOO_MANY_ROWS
from oloproof_core.errors import OloproofError
from oloproof_core.scores.columns import column_name, is_column
from oloproof_core.scores.frames import as_column
from oloproof_core.scores.imported import ImportOptions

_NOTHING = object()


def sorted_out(given: Any, title: str, options: ImportOptions) -> tuple[Any, bool, int | None]:
    """The rows, whether an importer must read them, and their number if they pair by index."""
    if isinstance(given, pl.LazyFrame):
        given = given.head(MAX_ROWS + 1).collect()
    if hasattr(given, "columns"):
        return given, _is_table(given.columns, options), None
    if isinstance(given, Mapping):
        return _values(list(given), list(given.values()), title, options), True, None
    if isinstance(given, bytes | Set) or not isinstance(given, Iterable):
        return given, False, None
    first = next(rest := iter(given), _NOTHING)
    if first is _NOTHING:
        return [], False, None
    rows = chain([first], rest)
    if isinstance(first, list | tuple) or (
        isinstance(first, Mapping) and not _is_table(first, options)
    ):
        return rows, False, None
    if len(held := list(islice(rows, MAX_ROWS + 1))) > MAX_ROWS:
        raise OloproofError(f"{title}: {TOO_MANY_ROWS}")
    if isinstance(first, Mapping):
        return held, True, None
    if hasattr(given, "iloc"):
        held, ids = given.astype(object).where(given.notna(), None).tolist(), given.index.tolist()  # type: ignore[attr-defined]
    else:
        ids = list(range(len(held)))
    return _values(ids, held, title, options), True, len(held)


def _is_table(headers: Iterable[object], options: ImportOptions) -> bool:
    """Scores need an importer only for columns that an option may name."""
    names = list(map(column_name, headers))
    named = options.tags or options.system or options.repeat or options.cluster or options.case_id
    return not all(map(is_column, names)) and bool(named) if "criterion" in names else bool(names)


def _values(ids: list[Any], values: list[Any], title: str, options: ImportOptions) -> pl.DataFrame:
    """One criterion, which is called `score` unless an option names it."""
    name = next(iter([*options.metrics, *options.amounts, *options.scales]), "score")
    columns = (("case_id", ids), (name, values))
    return pl.DataFrame(
        as_column(n, cells, title, lambda row: f"item {row + 1}") for n, cells in columns
    )
