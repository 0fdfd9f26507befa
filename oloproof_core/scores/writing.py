"""Writes a run as a plain scores file."""

import io
import os
from pathlib import Path

import polars as pl

from oloproof_core.errors import OloproofError
from oloproof_core.files import write_whole
from oloproof_core.scores.run import Run
from oloproof_core.scores.table import shown_as_text

_ONLY_WHEN_USED = ("repeat", "cluster", "better")


def write_scores(run: Run, path: str | os.PathLike[str]) -> None:
    """Write ids and numbers only: as CSV, or by suffix as JSON Lines, JSON or Parquet."""
    frame = run.to_frame()
    frame = frame.drop(name for name in _ONLY_WHEN_USED if frame[name].is_null().all())
    data = io.BytesIO()
    match Path(path).suffix.lower():
        case ".jsonl" | ".ndjson":
            frame.write_ndjson(data)
        case ".json":
            frame.write_json(data)
        case ".parquet":
            frame.write_parquet(data)
        case ".xlsx" | ".xls" | ".ods":
            raise OloproofError(f"{path}: Oloproof writes no workbooks. Name a .csv file.")
        case _:
            frame.with_columns(shown_as_text(pl.col(pl.String))).write_csv(data)
    write_whole(path, data.getvalue())
