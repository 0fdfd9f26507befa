"""JSON rows, row dicts and data frames as a table."""

import json
import re
from array import array
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl

from oloproof_core._util.limits import MAX_ROWS, TOO_MANY_ROWS
from oloproof_core.importing.table import MAX_COLUMNS, TOO_WIDE, Table
from oloproof_core.scores.source import LONG_WORK_BYTES, Source, count_of

_BATCH = 20_000
_CHUNK_BYTES = 2 * 1024**2
_DEEPEST = 3
_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")\s*(:)?|[{}]')
_Skip = Callable[[str], bool]


def first_keys(source: Source) -> list[str]:
    """The first object's own keys, as far as the file's opening shows them."""
    keys, depth = [], 0
    for token in _TOKEN.finditer(source.opening):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            break
        if depth == 1 and token[2]:
            keys.append(token[1][1:-1])
    return keys


def columns_in_memory(rows: Any) -> list[str]:
    return list(map(str, rows.columns if hasattr(rows, "columns") else rows[0]))


def read_json(source: Source, skip: _Skip) -> Table:
    if source.opening.startswith("["):
        source.check_row_limit(b"},", other_rows=-1)  # No comma follows the last row.
        return _from_rows(source, enumerate(source.json(unique_keys=True), 1), skip)
    source.check_row_limit(b"\n")
    if source.size > LONG_WORK_BYTES:
        from msgspec import MsgspecError

        # The slower parser takes NaN, blank lines and other encodings, and names a bad line.
        with suppress(MsgspecError, ValueError, RecursionError):
            return _lines_quickly(source, skip)
    return _from_rows(source, source.json_lines(unique_keys=True), skip)


def _lines_quickly(source: Source, skip: _Skip) -> Table:
    """Once a file's keys are known, msgspec passes over the unwanted ones without decoding them."""
    import msgspec

    frames: list[pl.DataFrame] = []
    fields: dict[str, str] = {}
    decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(None)  # It fits no row.
    with source.open() as file:
        while chunk := file.read(_CHUNK_BYTES) + file.readline():
            try:
                rows = decoder.decode_lines(chunk)
            except msgspec.ValidationError:
                keys = chain.from_iterable(msgspec.json.Decoder(dict).decode_lines(chunk))
                fields = {key: f"f{n}" for n, key in enumerate(dict.fromkeys([*fields, *keys]))}
                if len(fields) > MAX_COLUMNS:
                    raise source.error(TOO_WIDE) from None
                row = msgspec.defstruct(
                    "Row",
                    [
                        (field, msgspec.Raw if skip(key) else Any, None)
                        for key, field in fields.items()
                    ],
                    rename={field: key for key, field in fields.items()},
                    forbid_unknown_fields=True,
                    gc=False,
                )
                decoder = msgspec.json.Decoder(row)
                rows = decoder.decode_lines(chunk)
            if (
                not rows
                or len(rows) != count_of(b"\n", chunk) + (chunk[-1:] != b"\n")
                or rows[0] is None
            ):
                raise ValueError("Its rows are not one object on each line.")
            cells = {
                key: list(map(attrgetter(f), rows)) for key, f in fields.items() if not skip(key)
            }
            frames.append(
                _frame(
                    source, [c for key in cells for c in _columns(source, key, cells[key], skip)]
                )
            )
    return Table(pl.concat(frames, how="diagonal_relaxed"))


def read_in_memory(source: Source, skip: _Skip) -> Table:
    rows = source.rows
    if len(rows) > MAX_ROWS:
        raise source.error(TOO_MANY_ROWS)
    if isinstance(rows, pl.DataFrame):
        return Table(unnested(rows))
    if not hasattr(rows, "iloc"):
        return _from_rows(source, enumerate(rows, 1), skip)
    if rows.columns.has_duplicates:
        raise source.error("two columns have one name. Remove one.")
    columns = [(str(name), cells) for name, cells in rows.items()]
    for level, name in enumerate(rows.index.names):
        if name not in rows.columns:
            title = f"__index_level_{level}__" if name is None else str(name)
            columns.insert(level, (title, rows.index.get_level_values(level)))
    series: list[pl.Series] = []
    for name, cells in columns:
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
            series.append(pl.Series(name, cells.to_numpy(), nan_to_null=True))
        elif isinstance(cells.dtype, np.dtype) and cells.dtype.kind == "m":
            seconds = cells.to_numpy() / np.timedelta64(1, "s")
            series.append(pl.Series(name, seconds, nan_to_null=True))
        elif not skip(name):
            values = np.where(cells.isna(), np.array(None), cells.to_numpy(object)).tolist()
            series += _columns(source, name, values, skip)
    return Table(_frame(source, series))


def unnested(frame: pl.DataFrame) -> pl.DataFrame:
    """Each field of a struct as a column of its own, named `outer.inner`."""
    columns = frame.get_columns()
    for _ in range(_DEEPEST):
        columns = [
            field
            for column in columns
            for field in (
                [inner.rename(f"{column.name}.{inner.name}") for inner in column.struct.unnest()]
                if column.dtype == pl.Struct
                else [column]
            )
        ]
    return pl.DataFrame({column.name: column for column in columns})


def _from_rows(source: Source, rows: Iterable[tuple[int, Any]], skip: _Skip) -> Table:
    numbers, frames, remaining = array("q"), [], iter(rows)
    names: set[str] = set()
    while batch := list(islice(remaining, _BATCH)):
        lines, objects = zip(*batch, strict=True)
        if not all(issubclass(kind, Mapping) for kind in set(map(type, objects))):
            number = next(number for number, row in batch if not isinstance(row, Mapping))
            raise source.error("expected an object, with a key for each column.", f"row {number}")
        numbers.extend(lines)
        frame = _frame(source, _fields(source, "", objects, skip, 0))
        frames.append(frame if frame.width else pl.DataFrame({"": [None] * len(batch)}))
        names.update(frame.columns)
        if len(names) > MAX_COLUMNS:
            raise source.error(TOO_WIDE)
    whole = pl.concat(frames, how="diagonal_relaxed") if frames else pl.DataFrame()
    return Table(whole, pl.Series(np.array(numbers)))


def _frame(source: Source, columns: list[pl.Series]) -> pl.DataFrame:
    if len({column.name for column in columns}) < len(columns):
        raise source.error("two columns have one name. Remove one.")
    return pl.DataFrame({column.name: column for column in columns})


def _fields(
    source: Source, prefix: str, rows: Iterable[Any], skip: _Skip, depth: int
) -> list[pl.Series]:
    keys = dict.fromkeys(chain.from_iterable(rows))
    if len(keys) > MAX_COLUMNS:
        raise source.error(TOO_WIDE)
    return [
        column
        for key in keys
        if not skip(name := _encodable(f"{prefix}{key}"))
        for column in _columns(source, name, [row.get(key) for row in rows], skip, depth)
    ]


def _columns(
    source: Source, name: str, cells: list[Any], skip: _Skip, depth: int = 0
) -> list[pl.Series]:
    """One column, or one for each key if the cells are objects."""
    kinds = set(map(type, cells)) - {type(None)}
    if dict in kinds and depth < _DEEPEST:
        # A failed case may have a message in place of its object, and the others still count.
        objects = [cell if type(cell) is dict else {} for cell in cells]
        whole = _columns(source, name, list(map(as_text, cells)), skip) if kinds != {dict} else []
        return [*whole, *_fields(source, f"{name}.", objects, skip, depth + 1)]
    if kinds in ({float}, {bool}, set()):
        return [pl.Series(name, cells)]
    if kinds != {str}:
        cells = list(map(as_text, cells))
    try:
        return [pl.Series(name, cells, pl.String)]
    except UnicodeEncodeError:
        return [pl.Series(name, [cell and _encodable(cell) for cell in cells], pl.String)]


def as_text(cell: Any) -> str | None:
    """A cell of any type as text. A list reads the same from JSON, Parquet and a data frame."""
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, list | tuple | dict):
        return json.dumps(cell, default=str, skipkeys=True)
    return None if cell is None else str(cell)


def _encodable(text: str) -> str:
    """A cut-off answer can end in half of a surrogate pair."""
    return text.encode(errors="backslashreplace").decode()
