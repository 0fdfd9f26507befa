"""One sheet of a workbook as a table."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import polars as pl

from oloproof_core._util.limits import MAX_FILE_BYTES, TOO_LARGE
from oloproof_core.errors import OloproofError
from oloproof_core.importing.delimited import tidied
from oloproof_core.importing.headers import WITHIN_ROWS, header_among
from oloproof_core.importing.table import Table
from oloproof_core.interface import retry
from oloproof_core.scores.free_text import is_showable, shown_name
from oloproof_core.scores.source import Source

if TYPE_CHECKING:
    from zipfile import ZipFile

    from fastexcel import ExcelReader

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MAX_CELLS = 30_000_000
_CHUNK_BYTES = 4 * 1024**2
_DAMAGED = (
    "it is a damaged or password-protected workbook, or another kind of archive. "
    "Save the sheet again, as .xlsx or CSV."
)
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,10})"[^>/]*>')
_FAR_CELL = re.compile(rb' r="(?:[A-Z]{2,3}\d|[A-Z]\d{7})\d*"[^>/]*>')
_SHARED_TEXT = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d{1,10})<')


def read(source: Source, sheet: str | None) -> Table:
    import fastexcel

    if source.head.startswith(SIGNATURES[0]):
        _check_archive(source)
    try:
        with source.open() as file:
            book = fastexcel.read_excel(file.read())
        sheet, cells = _chosen_sheet(source, book, sheet)
        cells = _with_every_digit(book, sheet, cells)
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError):
        raise source.error(_DAMAGED) from None
    if (header := header_among(_first_rows(cells))) is None:
        raise source.error("found no header row. Put one at the top.", f"sheet {shown_name(sheet)}")
    return tidied(source, cells.slice(header.row), header, sheet)


def _chosen_sheet(
    source: Source, book: "ExcelReader", name: str | None
) -> tuple[str, pl.DataFrame]:
    names = book.sheet_names
    if name is not None:
        alike = [known for known in names if known.strip().casefold() == name.strip().casefold()]
        if not alike:
            listed = ", ".join(map(shown_name, names[:20]))
            raise source.error(f"it has no sheet {shown_name(name)}. Its sheets are {listed}.")
        return alike[0], _load(book, alike[0], "string")
    loaded = {known: _load(book, known, "string") for known in names}
    filled = [known for known in names if not loaded[known].is_empty()]
    filled = [known for known in filled if _has_data(loaded[known])] or filled
    if not filled:
        raise source.error("it is empty, with no rows. Check that the evaluation ran.")
    if len(filled) > 1:
        first = filled[0] if is_showable(filled[0]) else "NAME"
        raise source.error(
            f"several sheets hold data: {', '.join(map(shown_name, filled[:20]))}. "
            f"Name the one to read. {retry(('sheet', first))}"
        )
    return filled[0], loaded[filled[0]]


def _first_rows(cells: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in cells.head(WITHIN_ROWS).rows()]


def _has_data(cells: pl.DataFrame) -> bool:
    """A cover sheet or a sheet of notes has no header with rows below it."""
    header = header_among(_first_rows(cells))
    return header is not None and any(map(any, header.below))


def _load(book: "ExcelReader", sheet: str, cells_as: Literal["string", "float"]) -> pl.DataFrame:
    loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=cells_as)
    return loaded.to_polars() if loaded.width else pl.DataFrame()


def _with_every_digit(book: "ExcelReader", sheet: str, cells: pl.DataFrame) -> pl.DataFrame:
    """fastexcel rounds a number to nine places when it gives it as text."""
    columns = []
    for text, number in zip(cells, _load(book, sheet, "float"), strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, text))
    return pl.DataFrame(columns)


def _check_archive(source: Source) -> None:
    """fastexcel unpacks everything and lays out every cell, so measure that first."""
    import zipfile
    import zlib

    try:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > MAX_FILE_BYTES or size + _repeated_text(archive) > MAX_FILE_BYTES:
                raise source.error(f"unpacked, {TOO_LARGE}")
            for name in archive.namelist():
                # Reading to the end also shows whether the stated size is true.
                far = [bool(_FAR_CELL.search(chunk)) for chunk in _chunks(archive, name)]
                if any(far) and _area(archive, name) > _MAX_CELLS:
                    raise _too_many_cells(source)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError):
        raise source.error(_DAMAGED) from None


def _too_many_cells(source: Source) -> OloproofError:
    return source.error(
        f"a sheet spans more than the limit of {_MAX_CELLS:,} cells. "
        "Delete stray cells far from the table, or save it as CSV."
    )


def _chunks(archive: "ZipFile", name: str) -> Iterator[bytes]:
    """A member's XML in pieces that seldom cut a cell in two."""
    with archive.open(name) as member:
        while chunk := member.read(_CHUNK_BYTES):
            yield chunk + member.readline(64)


def _area(archive: "ZipFile", name: str) -> int:
    width = height = 0
    for chunk in _chunks(archive, name):
        if cells := _FILLED_CELL.findall(chunk):
            letters = max({column for column, _ in cells}, key=lambda text: (len(text), text))
            width = max(width, sum((c - 64) * 26**i for i, c in enumerate(reversed(letters))))
            height = max(height, *(int(row) for _, row in cells))
    return width * height


def _repeated_text(archive: "ZipFile") -> int:
    """The bytes of long texts that are stored once, counted for each cell that shows them."""
    names = archive.namelist()
    lengths = [0]
    for name in (name for name in names if name.endswith("sharedStrings.xml")):
        for chunk in _chunks(archive, name):
            first, *others = map(len, re.split(rb"<(?:\w+:)?si>", chunk))
            lengths[-1] += first
            lengths += others
    sheets = [name for name in names if "worksheets/" in name]
    most_cells = sum(archive.getinfo(name).file_size for name in sheets) // len(
        b'<c t="s"><v>0</v></c>'
    )
    if max(lengths) * most_cells <= MAX_FILE_BYTES:
        return 0
    return sum(
        lengths[min(int(index) + 1, len(lengths) - 1)]
        for name in sheets
        for chunk in _chunks(archive, name)
        for index in _SHARED_TEXT.findall(chunk)
    )
