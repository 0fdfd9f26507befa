"""Splits the rows of a file that holds several systems."""

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices
from oloproof_core.errors import OloproofError, printable, suggest
from oloproof_core.interface import option, retry
from oloproof_core.scores.cells import Cells
from oloproof_core.scores.free_text import names_without_content, shown_name
from oloproof_core.scores.hashes import hashed_id

_LISTED = 30


def rows_by_system(cells: Cells, systems: pl.Series) -> dict[str, Indices]:
    """Each system's rows, in the file's order. A name that reads as a sentence is hashed."""
    column = Cells(pl.DataFrame({"system": systems}), cells.file, cells.place)
    names = names_without_content(column, "system", "hash", required=True)
    column.raise_faults()
    codes = pl.DataFrame({"code": names.codes}).with_row_index()
    groups = codes.group_by("code", maintain_order=True).agg("index")
    return {names.values[code]: rows.to_numpy() for code, rows in zip(*groups, strict=True)}


def selected(file: str, systems: list[str], select: str | None) -> str:
    """The system that the user picked, or the only one."""
    if select is None:
        if len(systems) == 1:
            return systems[0]
        listed = ", ".join(map(printable, systems[:_LISTED])) + ", ..." * (len(systems) > _LISTED)
        raise OloproofError(
            f"{file}: it holds {len(systems):,} systems: {listed}. Pick the baseline and then the "
            f"candidate with {option('select')}. {retry(*[('select', s) for s in systems[:2]])}"
        )
    for spelling in (select.strip(), select.strip().removesuffix(".0"), hashed_id(select.strip())):
        if spelling in systems:
            return spelling
    raise OloproofError(
        f"{file}: it has no system {shown_name(select)}. {suggest(select, systems)}"
    )


def part_of(cells: Cells, rows: Indices) -> Cells:
    """These rows alone, each still at its place in the file."""
    return Cells(cells.frame[np.asarray(rows)], cells.file, lambda row: cells.place(int(rows[row])))
