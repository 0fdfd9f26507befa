"""A table as a reader returns it, whatever its format."""

from typing import NamedTuple

import polars as pl

from oloproof_core.errors import OloproofError
from oloproof_core.scores.free_text import shown_name
from oloproof_core.scores.source import Source

ZIP = b"PK\x03\x04"
MAX_COLUMNS = 1000
TOO_WIDE = f"it has more than the limit of {MAX_COLUMNS:,} columns. Remove some."


class Table(NamedTuple):
    """The cells of a file or data frame, content included, and where each row stands."""

    frame: pl.DataFrame
    """Under the file's own headers. CSV and workbooks give text. A nested key is `outer.inner`."""
    row_numbers: pl.Series | None = None
    """As an editor shows them. None where the rows simply count from 1."""
    header_row: int | None = None
    sheet: str | None = None

    def place(self, index: int) -> str:
        """Where the row at this index stands, such as `sheet 'Results', row 7`."""
        number = index + 1 if self.row_numbers is None else self.row_numbers[index]
        return place_of(number, self.sheet)

    def header_error(self, source: Source, message: str) -> OloproofError:
        """The error to raise about the columns."""
        return source.error(
            message, place_of(self.header_row, self.sheet) if self.header_row else None
        )


def place_of(row: int, sheet: str | None) -> str:
    return f"row {row}" if sheet is None else f"sheet {shown_name(sheet)}, row {row}"
