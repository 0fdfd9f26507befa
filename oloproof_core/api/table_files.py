"""The tables that Oloproof writes: as CSV, or by suffix as JSON Lines, JSON or Parquet."""

import csv
import gzip
import io
import json
import os
import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from oloproof_core.api.outputs import existing
from oloproof_core.errors import OloproofError
from oloproof_core.importing.delimited import WORKBOOK_SUFFIXES, shown_as_text
from oloproof_core.report.results import Report
from oloproof_core.scores.columns import TAG
from oloproof_core.scores.source import Source


def table_bytes(frame: pl.DataFrame, path: str | os.PathLike[str]) -> bytes:
    """The frame in the format that the path's suffix asks for. No cell of a CSV is a formula."""
    data = io.BytesIO()
    match suffix := _suffix(path):
        case ".jsonl" | ".ndjson":
            data.write(_as_json(frame, pl.DataFrame.write_ndjson))
        case ".json":
            data.write(_as_json(frame, pl.DataFrame.write_json))
        case ".parquet":
            frame.write_parquet(data)
        case _ if suffix in WORKBOOK_SUFFIXES:
            raise OloproofError(f"{path}: Oloproof writes no workbooks. Name a .csv file.")
        case _:
            frame.with_columns(shown_as_text(pl.col(pl.String))).write_csv(data)
    packed = Path(path).suffix.lower() == ".gz"
    return gzip.compress(data.getvalue(), mtime=0) if packed else data.getvalue()


def _suffix(path: str | os.PathLike[str]) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _as_json(frame: pl.DataFrame, write: Callable[[pl.DataFrame], str]) -> bytes:
    """JSON has no number for infinity, so an amount's `score_max` is the text "inf"."""
    if "score_max" not in frame or not frame["score_max"].is_infinite().any():
        return write(frame).encode()
    text = write(frame.cast({"score_max": pl.String}))
    return re.sub(r'"score_max":"([-\d][^"]*)"', r'"score_max":\1', text).encode()


def own_columns(old: Source) -> list[str]:
    """A file's columns besides its tags, if it is in the format that `table_bytes` gives it."""
    suffix = _suffix(old.path)
    try:
        if suffix == ".parquet":
            columns = pl.scan_parquet(old.path, glob=False).collect_schema().names()
        elif suffix in (".json", ".jsonl", ".ndjson"):
            first_row = old.opening.removeprefix("[").lstrip()
            columns = list(json.JSONDecoder().raw_decode(first_row)[0])
        else:
            columns = next(csv.reader([old.opening.partition("\n")[0].strip()]))
    except (ValueError, TypeError, RecursionError, csv.Error, pl.exceptions.PolarsError):
        return []
    return [name for name in map(str, columns) if not name.startswith(TAG)]


def changes_file(report: Report, path: str) -> bytes:
    """Every case's change, to write at a path that holds nothing but an earlier such table."""
    frame = report.changes()
    data = table_bytes(frame, path)
    expected = [name for name in frame.columns if not name.startswith(TAG)]
    if (old := existing(path)) and own_columns(old) != expected:
        raise OloproofError(
            f"{old.name} exists and is not a table of changes, so it was kept. "
            "Name a new file to write, such as changes.csv."
        )
    return data
