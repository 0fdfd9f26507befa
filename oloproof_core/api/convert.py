"""Writes a run as a plain scores file."""

import os

from oloproof_core._util.files import write_whole
from oloproof_core.api.outputs import existing
from oloproof_core.api.table_files import own_columns, table_bytes
from oloproof_core.errors import OloproofError
from oloproof_core.scores.columns import COLUMNS
from oloproof_core.scores.run import Run

_ONLY_WHEN_USED = ("repeat", "cluster", "better", "rubric", "preferred")


def write_scores(run: Run, path: str | os.PathLike[str]) -> None:
    """Write ids and numbers only: as CSV, or by suffix as JSON Lines, JSON or Parquet.

    It replaces an earlier file of its own making, and no other.
    """
    frame = run.to_frame()
    frame = frame.drop(c.name for c in frame if c.name in _ONLY_WHEN_USED and c.is_null().all())
    data = table_bytes(frame, path)
    if (old := existing(path)) and not _are_as_written(own_columns(old)):
        raise OloproofError(
            f"{path} exists and is not a scores file as Oloproof writes one, so it was kept. "
            "Name a new file to write, such as baseline.csv."
        )
    write_whole(path, data)


def _are_as_written(columns: list[str]) -> bool:
    """Whether they are the columns that `write_scores` gives, in their order."""
    return columns == [name for name in COLUMNS if name in columns or name not in _ONLY_WHEN_USED]
