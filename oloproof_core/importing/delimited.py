"""Delimited text as people save it: scores files, tables and label sheets alike."""

import codecs
import csv
import io
import re
from contextlib import suppress
from functools import partial
from typing import BinaryIO
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from oloproof_core._util.limits import MAX_FILE_BYTES, MAX_ROWS, TOO_MANY_ROWS
from oloproof_core.errors import OloproofError
from oloproof_core.importing.headers import (
    WITHIN_ROWS,
    Header,
    find_header,
    is_caption,
    is_value,
    is_verdict,
)
from oloproof_core.importing.table import MAX_COLUMNS, TOO_WIDE, Table, place_of
from oloproof_core.scores.columns import VALUE_COLUMNS
from oloproof_core.scores.source import Source, count_of

WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
_FORMULA = r"'*[=+\-@]"
# Each importer asks for the header in turn.
_headers: WeakKeyDictionary[Source, Header | None] = WeakKeyDictionary()


def check_is_text(source: Source) -> None:
    """Refuse a file with nothing in it."""
    if source.size == len(source.head) and not source.head.removeprefix(codecs.BOM_UTF8).strip():
        raise source.error("it is empty, with no rows. Check that the evaluation ran.")


def header_of(source: Source) -> Header | None:
    """The header as the file's first bytes show it, perhaps without its accents."""
    if source not in _headers:
        _headers[source] = find_header(_utf8_head(source) or source.opening)
    return _headers[source]


def read(source: Source) -> Table:
    check_is_text(source)
    head, header = _utf8_head(source), header_of(source)
    # Counting long rows costs half of what parsing them does, and the parser stops at the limit.
    above = header.row if header else 0
    has_long_rows = header is not None and above + len(header.below) < WITHIN_ROWS
    if not has_long_rows:
        _check_row_limit(source, above)
    # Most files are regular UTF-8, which polars reads with no copy of the text.
    frame = _parse_if_regular(source, head, header) if head and header else None
    if frame is None or header is None:
        if has_long_rows:
            _check_row_limit(source, above)
        text = source.text()
        if (header := find_header(text)) is None:
            raise source.error("found no header row with two or more columns. Put one at the top.")
        if len(header.cells) > MAX_COLUMNS:
            raise source.error(TOO_WIDE)
        frame = _parse_if_regular(Source("text", content=text.encode()), text, header)
        if frame is None:
            frame = _parse(
                io.BytesIO(_regularised(source, text[header.end :], header).encode()), header
            )
    marked = [cells.name for cells in frame if _any_starts_with(cells, "'")]
    frame = frame.with_columns(pl.col(marked).str.replace(f"^'({_FORMULA})", "$1"))
    return tidied(source, frame, header)


def _check_row_limit(source: Source, other_rows: int) -> None:
    """A line break inside quotes ends no row. Counting lines is quicker, so that comes first."""
    row_end = b"\n" if b"\n" in source.head else b"\r"
    with suppress(OloproofError):
        return source.check_row_limit(row_end, other_rows)
    rows, quotes_before = -other_rows, 0
    with source.open() as file:
        while chunk := file.read(1024**2):
            data = np.frombuffer(chunk, np.uint8)
            quotes, ends = np.flatnonzero(data == ord('"')), np.flatnonzero(data == row_end[0])
            rows += int(np.count_nonzero((np.searchsorted(quotes, ends) + quotes_before) % 2 == 0))
            quotes_before += len(quotes)
            if rows > MAX_ROWS:
                raise source.error(TOO_MANY_ROWS)
    return None


def _utf8_head(source: Source) -> str | None:
    try:
        head = codecs.getincrementaldecoder("utf-8-sig")().decode(source.head)
    except UnicodeDecodeError:
        return None
    return None if "\0" in head[:4] else head


def shown_as_text(cells: pl.Expr) -> pl.Expr:
    """Keep a spreadsheet from running a cell as a formula. `read_table` takes the mark off."""
    return cells.str.replace(f"^({_FORMULA})", "'$1")


def _parse_if_regular(source: Source, head: str, header: Header) -> pl.DataFrame | None:
    """None for what polars would misread: padded quotes, lone CRs, or a row that stops early."""
    if head.count("\n", 0, header.end) != header.row or len(header.cells) > MAX_COLUMNS:
        return None
    try:
        with source.open() as file:
            frame = _parse(file, header, skip_lines=header.row)
    except pl.exceptions.PolarsError:
        return None
    if frame.height > MAX_ROWS:
        raise source.error(TOO_MANY_ROWS)
    if any(_any_starts_with(c, " ") and c.str.contains('^ +"').any() for c in frame):
        return None
    # polars pads a short row, which would then pass for an unscored one.
    later = pl.col(frame.columns[header.first_value :])
    if frame.select(pl.all_horizontal(later.is_null()).any()).item():
        in_cells = frame.select(pl.all().str.count_matches(header.separator, literal=True).sum())
        between = _count(source, header.separator) - sum(in_cells.row(0))
        between -= head.count(header.separator, 0, header.end)
        return frame if between == frame.height * (len(header.cells) - 1) else None
    return frame


def _any_starts_with(cells: pl.Series, character: str) -> bool:
    """Comparing reads only the first bytes, which polars keeps at hand, so it is much quicker."""
    return ((cells >= character) & (cells < chr(ord(character) + 1))).any()


def _count(source: Source, character: str) -> int:
    with source.open() as file:
        return sum(count_of(character.encode(), c) for c in iter(partial(file.read, 1024**2), b""))


def _parse(file: BinaryIO, header: Header, skip_lines: int = 0) -> pl.DataFrame:
    return pl.read_csv(
        file,
        has_header=False,
        separator=header.separator,
        skip_lines=skip_lines,
        schema={str(index): pl.String for index in range(len(header.cells))},
        raise_if_empty=False,
        n_rows=MAX_ROWS + 1,
    )


def _regularised(source: Source, body: str, header: Header) -> str:
    """The same rows at the header's width, or an error that names the row."""
    width = len(header.cells)
    first_value = header.first_value
    regular = io.StringIO()
    writer = csv.writer(regular, delimiter=header.separator)
    rows = csv.reader(
        io.StringIO(body.replace("\r\r\n", "\n"), newline=""),
        delimiter=header.separator,
        skipinitialspace=True,
        strict=True,
    )
    number = header.row
    usual_limit = csv.field_size_limit(MAX_FILE_BYTES)  # A retrieved context can be very long.
    try:
        for number, cells in enumerate(rows, header.row + 1):
            too_long = "".join(cells[width:]).strip()
            cut_short = len(cells) <= first_value and "".join(cells).strip()
            if too_long or cut_short:
                remedy = (
                    "Put quotes around a cell that holds the separator, such as a decimal comma."
                    if too_long
                    else "If the file was cut short, export it again."
                )
                raise source.error(
                    f"it has {len(cells)} cells, and the header has {width}. {remedy}",
                    f"row {number}",
                )
            writer.writerow(cells[:width] + [""] * (width - len(cells)))
    except csv.Error:
        raise source.error("a quote is misplaced or never closed.", f"row {number + 1}") from None
    finally:
        csv.field_size_limit(usual_limit)
    return regular.getvalue()


def tidied(source: Source, frame: pl.DataFrame, header: Header, sheet: str | None = None) -> Table:
    """The rows below a header, under its names, without empty rows or empty unnamed columns."""
    frame = frame[:, : len(header.cells)]
    _check_header_is_first(source, frame, header, sheet)
    filled = pl.all().str.strip_chars().fill_null("") != ""
    kept: dict[str, pl.Series] = {}
    names = set()
    for index, (cells, title, name) in enumerate(
        zip(frame, header.cells, header.names, strict=True)
    ):
        heading = title
        if re.fullmatch(r"|unnamed:_\d+", name):
            if not cells.to_frame().select(filled.any()).item():
                continue
            heading = f"Unnamed: {index}" if kept else title
        elif name in names:
            raise source.error(
                "a column's name occurs twice. Remove one.", place_of(header.row, sheet)
            )
        names.add(name)
        kept[heading] = cells
    numbers = pl.int_range(header.row + 1, header.row + 1 + frame.height, eager=True)
    frame = pl.DataFrame(kept)
    if (frame[:, header.first_value % frame.width].str.strip_chars().fill_null("") == "").any():
        keep = frame.select(
            pl.any_horizontal(pl.all().str.contains(r"\S").fill_null(False))
        ).to_series()
        frame, numbers = frame.filter(keep), numbers.filter(keep)
    return Table(frame, numbers, header.row, sheet)


def _check_header_is_first(
    source: Source, frame: pl.DataFrame, header: Header, sheet: str | None
) -> None:
    """Sorting or joining files moves a header among the rows, and those above are no title."""
    for row, cells in enumerate(header.above, 1):
        if _is_data(cells, frame, header):
            raise source.error(
                f"it holds data, but the header is below it in row {header.row}. "
                "Move the header to the top.",
                place_of(row, sheet),
            )
    first, second = [index for index, name in enumerate(header.names) if name][:2]
    titles = [header.cells[first], f"\ufeff{header.cells[first]}"]
    again = (frame[:, first] == titles[0]) | (frame[:, first] == titles[1])
    if (again := again & (frame[:, second] == header.cells[second].rstrip())).any():
        raise source.error(
            "the header occurs again, as when files are joined. Remove this row.",
            place_of(header.row + 1 + again.arg_true()[0], sheet),
        )


def _is_data(cells: list[str], frame: pl.DataFrame, header: Header) -> bool:
    row = dict(zip(header.names, map(str.strip, cells), strict=False))
    if "case_id" not in header.names or set(VALUE_COLUMNS).isdisjoint(header.names):
        filled = sum(map(bool, row.values()))
        return (
            2 * filled > max(len(header.cells), 2)
            and not is_caption(cells)
            and any(
                is_value(cell) and is_value(below)
                for cell, below in zip(cells, next(iter(header.below), []), strict=False)
            )
        )
    criterion = row.get("criterion")
    return bool(row.get("case_id")) and bool(
        is_verdict(row.get("passed", ""))
        or is_value(row.get("score", ""))
        or (criterion and criterion in frame[:, header.names.index("criterion")])
    )
