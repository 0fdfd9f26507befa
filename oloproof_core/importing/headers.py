"""Finds a table's header row, below whatever title it has."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from oloproof_core.scores.cells import BLANKS, VERDICTS
from oloproof_core.scores.columns import COLUMNS, VALUE_COLUMNS, column_name
from oloproof_core.scores.source import HEAD_BYTES

WITHIN_ROWS = 100
_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+| ?%)?", re.I)


@dataclass(frozen=True)
class Header:
    cells: list[str]
    row: int
    above: Sequence[list[str]]
    below: Sequence[list[str]]
    separator: str = ","
    end: int = 0
    """Where in the text the rows begin."""

    @cached_property
    def names(self) -> list[str]:
        return [column_name(cell) for cell in self.cells]

    @property
    def first_value(self) -> int:
        """The first column of scores. A row that ends before it was cut short."""
        named = (i for i, name in enumerate(self.names) if name in VALUE_COLUMNS)
        seen = (i for row in self.below[:1] for i, cell in enumerate(row) if i and is_value(cell))
        return next(named, None) or min(next(seen, 1), len(self.cells) - 1)

    @property
    def is_familiar(self) -> bool:
        """Whether it has the columns of a scores file or a label sheet."""
        return _is_familiar(self.cells)


def is_value(cell: str) -> bool:
    """Whether this is a number or a verdict."""
    return is_verdict(cell) or _NUMBER.fullmatch(cell.strip()) is not None


def is_verdict(cell: str) -> bool:
    word = re.sub(r"^([01])[.,]0+$", r"\1", cell.strip().lower())
    return word in VERDICTS and word not in BLANKS


def find_header(text: str) -> Header | None:
    """The header of delimited text, under the separator that splits its rows most evenly."""
    head, found = text[:HEAD_BYTES], []
    for separator in _SEPARATORS:
        if separator in head and (rows := list(islice(_rows(head, separator), WITHIN_ROWS))):
            cells, ends = zip(*rows, strict=True)
            if separator != "," and _lacks_name_of_row_numbers(cells):
                cells[0].insert(0, "")
            if header := header_among(cells):
                found.append(replace(header, separator=separator, end=ends[header.row - 1]))
    return max(found, key=_fit, default=None)


def _lacks_name_of_row_numbers(rows: Sequence[list[str]]) -> bool:
    """R's write.table leaves that name out. Between commas, a decimal comma would look alike."""
    whole = rows[1:-1] or rows[1:]  # The last row may be cut off.
    return any(row and row[-1].strip() for row in whole) and all(
        len(row) == len(rows[0]) + 1 and row[0] == str(number)
        for number, row in enumerate(whole, 1)
    )


def _rows(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    lines = io.StringIO(text.replace("\r\r\n", " \r\n"), newline="")
    with suppress(csv.Error):
        for cells in csv.reader(
            iter(lines.readline, ""), delimiter=separator, skipinitialspace=True
        ):
            yield cells, lines.tell()


def _fit(header: Header) -> tuple[bool, bool, float, int]:
    rows = [row for row in header.below if row]
    even = sum(len(row) == len(header.cells) for row in rows) / max(len(rows), 1)
    return header.is_familiar, _could_be_header(header.cells), round(even, 1), -header.row


def header_among(rows: Sequence[list[str]]) -> Header | None:
    """The row with familiar columns, or else the fullest row of names above the first values."""
    familiar = (i for i, row in enumerate(rows) if len(_filled(row)) > 1 and _is_familiar(row))
    if (chosen := next(familiar, None)) is None and (chosen := _likeliest_header(rows)) is None:
        return None
    cells = rows[chosen]
    # A spreadsheet can save thousands of empty columns.
    cells = cells[: max(_span(cells), WITHIN_ROWS)]
    return Header(cells, chosen + 1, rows[:chosen], rows[chosen + 1 :])


def _likeliest_header(rows: Sequence[list[str]]) -> int | None:
    wide = [index for index, row in enumerate(rows) if len(_filled(row)) > 1]
    if not wide:
        return None
    usual = sorted(_span(rows[index]) for index in wide)[len(wide) // 2]
    best = None
    for index in wide:
        if _could_be_header(rows[index]):
            if best is None or len(_filled(rows[index])) > len(_filled(rows[best])):
                best = index
        elif best is not None and _span(rows[best]) >= usual:
            break
    return best if best is not None and _span(rows[best]) >= usual else wide[0]


def _filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _span(row: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)


def _is_familiar(row: list[str]) -> bool:
    names = {column_name(cell) for cell in row if len(cell) < 40}
    return "case_id" in names or ("criterion" in names and len(names.intersection(COLUMNS)) > 1)


def is_caption(row: list[str]) -> bool:
    """Whether it is a comment, or a line such as `Model:, gpt-4o`."""
    first = next(iter(_filled(row)), "")
    return first.endswith(":") or re.match(r"#\s*\w", first) is not None


def _could_be_header(row: list[str]) -> bool:
    # `pass`, `passed` and `n` are verdicts, and usual headers too.
    usual = ("pass", "passed", "fail", "failed", "n", "y")
    values = (cell for cell in _filled(row) if cell.lower() not in usual)
    return not is_caption(row) and not any(map(is_value, values))
