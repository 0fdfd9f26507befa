"""Row dicts and pandas frames, as the polars frame that the checks read."""

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from itertools import chain, islice
from numbers import Real
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from oloproof_core._util.limits import MAX_ROWS, TOO_MANY_ROWS
from oloproof_core.errors import OloproofError
from oloproof_core.scores.columns import column_fault, column_name, is_column

_BATCH = 50_000
_PLAIN = str | Real | Decimal | UUID | np.bool_ | None


def as_frame(rows: Any, file: str, place: Callable[[int], str]) -> pl.DataFrame:
    """The rows under the scores file's column names, or an error if they have others."""
    if isinstance(rows, pl.LazyFrame):
        rows = rows.head(MAX_ROWS + 1).collect()
    if isinstance(rows, pl.DataFrame):
        frame = rows
    elif hasattr(rows, "iloc") and hasattr(rows, "columns"):
        frame = _from_pandas(rows, file, place)
    elif isinstance(rows, Iterable) and not isinstance(rows, Mapping | bytes):
        frame = _from_dicts(rows, file, place)
    else:
        raise OloproofError(
            f"{file}: expected a path, a data frame, row dicts, or a sequence or mapping of values."
        )
    if frame.height > MAX_ROWS:
        raise OloproofError(f"{file}: {TOO_MANY_ROWS}")
    if frame.is_empty():
        raise OloproofError(f"{file}: it has no rows. Check that the evaluation ran.")
    _check_columns(frame.columns, file)
    frame = frame.rename(column_name)
    for name, dtype in frame.schema.items():
        if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
            raise OloproofError(f"{file}: the column {name} must hold plain text or numbers.")
    return frame


def _check_columns(headers: list[str], where: str) -> None:
    if fault := column_fault(headers):
        raise OloproofError(f"{where}: {fault}")


def _from_pandas(table: Any, file: str, place: Callable[[int], str]) -> pl.DataFrame:
    levels = [n for n in table.index.names if is_column(column_name(n)) and n not in table.columns]
    if levels:
        table = table.reset_index(levels)
    _check_columns([str(name) for name in table.columns], file)
    return pl.DataFrame(
        pl.Series(name, cells.to_numpy())
        if cells.dtype == np.float64
        else as_column(name, cells.to_numpy(object, na_value=None).tolist(), file, place)
        for name, cells in table.items()
    )


def _from_dicts(rows: Iterable[Any], file: str, place: Callable[[int], str]) -> pl.DataFrame:
    frames: list[pl.DataFrame] = []
    remaining, start = iter(rows), 0
    while start <= MAX_ROWS and (batch := list(islice(remaining, _BATCH))):
        frames.append(_from_batch(batch, file, lambda row: place(start + row)))  # noqa: B023
        start += len(batch)
    if not frames:
        return pl.DataFrame()
    if any(frame.schema != frames[0].schema for frame in frames):
        frames = [frame.cast(pl.String) for frame in frames]
    return pl.concat(frames, how="diagonal")


def _from_batch(rows: list[Any], file: str, place: Callable[[int], str]) -> pl.DataFrame:
    if not all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
        row = next(i for i, found in enumerate(rows) if not isinstance(found, Mapping))
        raise OloproofError(f"{file}, {place(row)}: expected an object with case_id and criterion.")
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    names = [column_name(key) for key in keys]
    if len(set(names)) < len(names) or not all(map(is_column, names)):
        for index, row_keys in enumerate(rows):
            spelt = {column_name(key) for key in row_keys}
            if len(spelt) < len(row_keys) or not all(map(is_column, spelt)):
                _check_columns([str(key) for key in row_keys], f"{file}, {place(index)}")
        rows = [{column_name(key): cell for key, cell in row.items()} for row in rows]
        keys = names = list(dict.fromkeys(names))
    return pl.DataFrame(
        as_column(name, [row.get(key) for row in rows], file, place)
        for key, name in zip(keys, names, strict=True)
    )


def as_column(name: str, cells: list[Any], file: str, place: Callable[[int], str]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {float} or kinds == {bool}:
        return pl.Series(name, cells)
    if kinds - {str}:
        if not all(issubclass(kind, _PLAIN) for kind in kinds):
            row = next(i for i, cell in enumerate(cells) if not isinstance(cell, _PLAIN))
            raise OloproofError(
                f"{file}, {place(row)}: {name} must be plain text or a number."
                + ' From pandas, use orient="records".' * isinstance(cells[row], Mapping)
            )
        # A cell unequal to itself is NaN.
        cells = [None if cell is None or cell != cell else str(cell) for cell in cells]
    try:
        return pl.Series(name, cells, pl.String)
    except UnicodeEncodeError as error:
        where = place(cells.index(error.object))
        raise OloproofError(f"{file}, {where}: {name} is not valid Unicode.") from None
