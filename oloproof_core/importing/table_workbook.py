"""One sheet of a workbook as a table."""

from typing import TYPE_CHECKING, Literal

import polars as pl

from oloproof_core.importing.delimited import tidied
from oloproof_core.importing.headers import WITHIN_ROWS, header_among
from oloproof_core.importing.table import ZIP, Table
from oloproof_core.importing.workbook_limits import DAMAGED, check_archive
from oloproof_core.interface import retry
from oloproof_core.scores.free_text import is_showable, shown_name
from oloproof_core.scores.source import Source

if TYPE_CHECKING:
    from fastexcel import ExcelReader


def read(source: Source, sheet: str | None) -> Table:
    import fastexcel

    if source.head.startswith(ZIP):
        check_archive(source)
    try:
        with source.open() as file:
            book = fastexcel.read_excel(file.read())
        sheet, cells = _chosen_sheet(source, book, sheet)
        cells = _with_every_digit(book, sheet, cells)
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError):
        raise source.error(DAMAGED) from None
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
