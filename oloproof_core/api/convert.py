"""Writes a run as a plain scores file."""

import io
import json
import os
import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from oloproof_core._util.files import write_whole
from oloproof_core.api.outputs import existing
from oloproof_core.errors import OloproofError
from oloproof_core.importing.delimited import WORKBOOK_SUFFIXES, shown_as_text
from oloproof_core.scores.columns import COLUMNS, TAG
from oloproof_core.scores.run import Run
from oloproof_core.scores.source import Source

_ONLY_WHEN_USED = ("repeat", "cluster", "better", "rubric", "preferred")


def write_scores(run: Run, path: str | os.PathLike[str]) -> None:
    """Write ids and numbers only: as CSV, or by suffix as JSON Lines, JSON or Parquet.

    It replaces an earlier file of its own making, and no other.
    """
    frame = run.to_frame()
    frame = frame.drop(c.name for c in frame if c.name in _ONLY_WHEN_USED and c.is_null().all())
    data, suffix = io.BytesIO(), Path(path).suffix.lower()
    match suffix:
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
    if (old := existing(path)) and not _could_have_written(old, suffix):
        raise OloproofError(
            f"{path} exists and is not a scores file as Oloproof writes one, so it was kept. "
            "Name a new file to write, such as baseline.csv."
        )
    write_whole(path, data.getvalue())


def _as_json(frame: pl.DataFrame, write: Callable[[pl.DataFrame], str]) -> bytes:
    """JSON has no number for infinity, so an amount's `score_max` is the text "inf"."""
    if not frame["score_max"].is_infinite().any():
        return write(frame).encode()
    text = write(frame.cast({"score_max": pl.String}))
    return re.sub(r'"score_max":"([-\d][^"]*)"', r'"score_max":\1', text).encode()


def _could_have_written(old: Source, suffix: str) -> bool:
    """Whether it has the columns that `write_scores` gives, in their order and format."""
    try:
        if suffix == ".parquet":
            columns = pl.scan_parquet(old.path, glob=False).collect_schema().names()
        elif suffix in (".json", ".jsonl", ".ndjson"):
            first_row = old.opening.removeprefix("[").lstrip()
            columns = list(json.JSONDecoder().raw_decode(first_row)[0])
        else:
            columns = old.opening.partition("\n")[0].strip().split(",")
    except (ValueError, TypeError, RecursionError, pl.exceptions.PolarsError):
        return False
    columns = [name for name in columns if not str(name).startswith(TAG)]
    return columns == [name for name in COLUMNS if name in columns or name not in _ONLY_WHEN_USED]
