"""Writes a run as a plain scores file."""

import io
import os
from pathlib import Path

import polars as pl

from oloproof_core._util.files import write_whole
from oloproof_core.errors import OloproofError
from oloproof_core.importing.delimited import WORKBOOK_SUFFIXES, shown_as_text
from oloproof_core.scores.reading import read_run
from oloproof_core.scores.run import Run

_ONLY_WHEN_USED = ("repeat", "cluster", "better")


def write_scores(run: Run, path: str | os.PathLike[str]) -> None:
    """Write ids and numbers only: as CSV, or by suffix as JSON Lines, JSON or Parquet.

    It replaces an earlier scores file, and no other kind of file.
    """
    frame = run.to_frame()
    frame = frame.drop(name for name in _ONLY_WHEN_USED if frame[name].is_null().all())
    data, importer = io.BytesIO(), "jsonl"
    match Path(path).suffix.lower():
        case ".jsonl" | ".ndjson":
            frame.write_ndjson(data)
        case ".json":
            frame.write_json(data)
        case ".parquet":
            frame.write_parquet(data)
            importer = "parquet"
        case suffix if suffix in WORKBOOK_SUFFIXES:
            raise OloproofError(f"{path}: Oloproof writes no workbooks. Name a .csv file.")
        case _:
            frame.with_columns(shown_as_text(pl.col(pl.String))).write_csv(data)
            importer = "csv"
    _check_replaceable(Path(path), importer)
    write_whole(path, data.getvalue())


def _check_replaceable(path: Path, importer: str) -> None:
    """`convert before.json after.json` is an easy slip, and must not cost the second export."""
    try:
        if path.is_file() and path.stat().st_size:
            read_run(path, importer=importer)
    except OloproofError:
        raise OloproofError(
            f"{path} exists and is not a scores file, so it was kept. "
            "Name a new file to write, such as baseline.csv."
        ) from None
