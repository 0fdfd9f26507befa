"""Delimited text as people save it, for scores files and label sheets alike."""

import codecs
import csv
import io
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import polars as pl

from oloproof_core.scores.cells import BLANKS, VERDICTS
from oloproof_core.scores.columns import COLUMNS, VALUE_COLUMNS, column_name
from oloproof_core.scores.source import HEAD_BYTES, Source

WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
_HEADER_WITHIN_LINES = 100
_MAX_COLUMNS = 100
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or another zip archive. Save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"\x1f\x8b": "compressed with gzip. Unpack it first",
}
_FORMULA = r"'*[=+\-@]"


@dataclass(frozen=True)
class Header:
    cells: list[str]
    separator: str
    row: int
    end: int
    above: list[str]

    @cached_property
    def names(self) -> list[str]:
        return [column_name(cell) for cell in self.cells]

    @property
    def first_value(self) -> int:
        return next((i for i, name in enumerate(self.names) if name in VALUE_COLUMNS), 0)


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    """Text cells under the file's own headers, without empty rows or empty unnamed columns."""
    header: Header
    row_numbers: pl.Series

    def place(self, index: int) -> str:
        return f"row {self.row_numbers[index]}"


def find_header(text: str) -> Header | None:
    """The first line that names `case_id` or two other columns. Lines above it are a title."""
    lines = re.finditer(r"([^\r\n]*)(?:\r*\n|\r|$)", text[:HEAD_BYTES])
    above: list[str] = []
    for row, line in enumerate(islice(lines, _HEADER_WITHIN_LINES), 1):
        for separator in ",;\t|":
            cells = _split(line[1], separator)
            if not any(cells[_MAX_COLUMNS:]):
                del cells[_MAX_COLUMNS:]  # A spreadsheet can save thousands of empty columns.
            header = Header(cells, separator, row, line.end(), above)
            named = set(header.names) - {""}
            if len(named) > 1 and ("case_id" in named or len(named.intersection(COLUMNS)) > 1):
                return header
        above.append(line[1])
    return None


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def check_is_text(source: Source) -> None:
    for signature, what in _NOT_TEXT.items():
        if source.head.startswith(signature):
            raise source.error(f"it is {what}.")
    if source.size == len(source.head) and not source.head.removeprefix(codecs.BOM_UTF8).strip():
        raise source.error("it is empty, with no rows. Check that the evaluation ran.")


def read_table(source: Source) -> Table:
    check_is_text(source)
    row_end = b"\n" if b"\n" in source.head else b"\r"
    early = find_header(source.opening)
    source.check_row_limit(row_end, other_rows=early.row if early else 0)
    text = source.text()
    header = find_header(text)
    if header is None or "case_id" not in header.names:
        raise source.error("found no header row with a case_id column. Put one at the top.")
    if len(header.cells) > _MAX_COLUMNS:
        raise source.error(f"it has more than the limit of {_MAX_COLUMNS} columns. Remove some.")
    frame = _parse_if_regular(text, header)
    if frame is None:
        frame = _parse(_regularised(source, text[header.end :], header), header)
    if "'" in text:
        frame = frame.select(pl.all().str.replace(f"^'({_FORMULA})", "$1"))
    _check_header_is_first(source, frame, header)
    return _without_empties(source, frame, header)


def shown_as_text(cells: pl.Expr) -> pl.Expr:
    """Keep a spreadsheet from running a cell as a formula. `read_table` takes the mark off."""
    return cells.str.replace(f"^({_FORMULA})", "'$1")


def _parse_if_regular(text: str, header: Header) -> pl.DataFrame | None:
    """None for what polars would misread: padded quotes, lone CRs, or a row that stops early."""
    if ('"' in text and ' "' in text) or text.count("\n", 0, header.end) != header.row:
        return None
    try:
        frame = _parse(text, header, skip_lines=header.row)
    except pl.exceptions.PolarsError:
        return None
    # polars pads a short row, which would then pass for an unscored one.
    later = pl.col(frame.columns[header.first_value :])
    if frame.select(pl.all_horizontal(later.is_null()).any()).item():
        separators = text.count(header.separator, header.end)
        return frame if separators == frame.height * (len(header.cells) - 1) else None
    return frame


def _parse(text: str, header: Header, skip_lines: int = 0) -> pl.DataFrame:
    return pl.read_csv(
        text.encode(),
        has_header=False,
        separator=header.separator,
        skip_lines=skip_lines,
        schema={str(index): pl.String for index in range(len(header.cells))},
        raise_if_empty=False,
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
        raise source.error(
            "a quote is misplaced or never closed, or a cell is far past the length limit.",
            f"row {number + 1}",
        ) from None
    return regular.getvalue()


def _check_header_is_first(source: Source, frame: pl.DataFrame, header: Header) -> None:
    """Sorting or joining files moves a header among the rows, and those above are no title."""
    for row, line in enumerate(header.above, 1):
        if _is_data(_split(line, header.separator), frame, header):
            raise source.error(
                f"it holds data, but the header is below it in row {header.row}. "
                "Move the header to the top.",
                f"row {row}",
            )
    column = header.names.index("case_id")
    title = header.cells[column]
    again = (frame[:, column] == title) | (frame[:, column] == f"\ufeff{title}")
    if again.any():
        raise source.error(
            "the header occurs again, as when files are joined. Remove this row.",
            f"row {header.row + 1 + again.arg_true()[0]}",
        )


def _is_data(cells: list[str], frame: pl.DataFrame, header: Header) -> bool:
    row = dict(zip(header.names, map(str.strip, cells), strict=False))
    verdict, criterion = row.get("passed", "").lower(), row.get("criterion")
    return bool(row.get("case_id")) and bool(
        (verdict in VERDICTS and verdict not in BLANKS)
        or re.fullmatch(r"[01][.,]0+", verdict)
        or re.fullmatch(r"-?[\d.,]+(e-?\d+| ?%)?", row.get("score", ""), re.I)
        or (criterion and criterion in frame[:, header.names.index("criterion")])
    )


def _without_empties(source: Source, frame: pl.DataFrame, header: Header) -> Table:
    filled = pl.all().str.strip_chars().fill_null("") != ""
    kept: dict[str, str] = {}
    for column, cell, name in zip(frame.columns, header.cells, header.names, strict=True):
        unnamed = re.fullmatch(r"|unnamed:_\d+", name)
        if unnamed and not frame.select(column).select(filled.any()).item():
            continue
        if name in map(column_name, kept.values()):
            raise source.error("two columns have one name. Remove one.", f"row {header.row}")
        kept[column] = cell
    numbers = pl.int_range(header.row + 1, header.row + 1 + frame.height, eager=True)
    if (frame[:, header.names.index("case_id")].str.strip_chars().fill_null("") == "").any():
        keep = frame.select(pl.any_horizontal(filled)).to_series()
        frame, numbers = frame.filter(keep), numbers.filter(keep)
    return Table(frame.select(list(kept)).rename(kept), header, numbers)
