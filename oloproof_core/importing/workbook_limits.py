"""Measures what a workbook would unpack to, before it is read."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from oloproof_core._util.limits import MAX_FILE_BYTES, TOO_LARGE
from oloproof_core.errors import OloproofError
from oloproof_core.scores.source import Source

if TYPE_CHECKING:
    from zipfile import ZipFile

_ODS_CELLS = "content.xml"
_MAX_CELLS = 30_000_000
_CHUNK_BYTES = 4 * 1024**2
DAMAGED = (
    "it is a damaged or password-protected workbook, or another kind of archive. "
    "Save the sheet again, as .xlsx or CSV."
)
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,10})"[^>/]*>')
_FAR_CELL = re.compile(rb' r="(?:[A-Z]{2,3}\d|[A-Z]\d{7})\d*"[^>/]*>')
_SHARED_TEXT = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d{1,10})<')


def check_archive(source: Source) -> None:
    """fastexcel unpacks everything and lays out every cell, so measure that first."""
    import zipfile
    import zlib
    from xml.parsers.expat import ExpatError

    try:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > MAX_FILE_BYTES or size + _repeated_text(archive) > MAX_FILE_BYTES:
                raise source.error(f"unpacked, {TOO_LARGE}")
            if _ODS_CELLS in archive.namelist():
                _OdsSize(source).check(archive)
            for name in archive.namelist():
                # Reading to the end also shows whether the stated size is true.
                far = [bool(_FAR_CELL.search(chunk)) for chunk in _chunks(archive, name)]
                if any(far) and _area(archive, name) > _MAX_CELLS:
                    raise _too_many_cells(source)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        OSError,
        ValueError,
        ExpatError,
    ):
        raise source.error(DAMAGED) from None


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


class _OdsSize:
    """An .ods file stores equal neighbouring rows, cells and spaces once, with their number."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._row = self._column = self._width = self._bytes = 0
        self._rows = self._columns = 1

    def check(self, archive: "ZipFile") -> None:
        from xml.parsers.expat import ParserCreate

        parser = ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda text: self._add_text(len(text))
        for chunk in _chunks(archive, _ODS_CELLS):
            parser.Parse(chunk)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._row = self._width = 0
        elif tag == "table:table-row":
            self._rows = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self._row, self._column = self._row + self._rows, 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._columns = abs(int(attributes.get("table:number-columns-repeated", 1)))
            self._column += self._columns
            if any(key.startswith("office:") for key in attributes):  # It has a value.
                self._width = max(self._width, self._column)
                self._add_text(len(attributes.get("office:string-value", "")))
                if self._width * self._row > _MAX_CELLS:
                    raise _too_many_cells(self._source)
        elif tag == "text:s":
            self._add_text(abs(int(attributes.get("text:c", 1))))

    def _end(self, tag: str) -> None:
        if tag.endswith("table-cell"):
            self._columns = 0  # Text between cells is in none of them.

    def _add_text(self, length: int) -> None:
        self._bytes += length * self._rows * self._columns
        if self._bytes > MAX_FILE_BYTES:
            raise self._source.error(f"unpacked, {TOO_LARGE}")
