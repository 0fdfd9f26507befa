"""Writes the blind sheet that people fill in, so that a spreadsheet gives it back unharmed."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from oloproof_core._util.files import write_whole
from oloproof_core.errors import OloproofError, printable
from oloproof_core.importing.delimited import WORKBOOK_SUFFIXES
from oloproof_core.scores.run import Criterion

_DATE_WORD = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun"
_WORD = rf"(?!true$|false$|(?:{_DATE_WORD})[a-z]*(?![a-z_]).*\d)[^\W\d]"
# Excel saves a number of twelve digits or more as 1.23457E+11.
_WHOLE_NUMBER = r"(?:0|[1-9][0-9]{0,10})\Z"
_SURVIVES = re.compile(f"{_WORD}|{_WHOLE_NUMBER}", re.I)


class ToLabel(NamedTuple):
    """An answer to look up. Nothing here tells what the judge made of it."""

    case_id: str
    run_id: str
    run_name: str
    repeat: str


def write_sheet(
    path: str | os.PathLike[str],
    answers: Sequence[ToLabel],
    criterion: Criterion,
    *,
    named: bool,
    is_sample: bool = True,
) -> None:
    """Write CSV, never over an existing file. With `named`, each row gives its run's name."""
    name = printable(os.fspath(path))
    if Path(path).is_file():
        raise OloproofError(f"{name} already exists and may hold labels. Choose another name.")
    if Path(path).suffix.lower() in WORKBOOK_SUFFIXES:
        raise OloproofError(f"{name}: a sheet is CSV, which spreadsheets open. End it in .csv.")
    sheet = pl.DataFrame(
        {
            "case_id": [_as_text(answer.case_id) for answer in answers],
            "run_id": [answer.run_id for answer in answers],
            "run_name": [_as_text(answer.run_name) for answer in answers],
            "criterion": _as_text(criterion.name),
            "sample_size": len({answer.case_id for answer in answers}),
            "repeat": [_as_text(answer.repeat) if answer.repeat else None for answer in answers],
            "passed": None,
            "score": None,
            "preferred": None,
        }
    )
    needed = {
        "run_name": named,
        "sample_size": is_sample,
        "passed": criterion.kind != "preference",
        "preferred": criterion.kind == "preference",
        "repeat": any(answer.repeat for answer in answers),
        "score": criterion.kind == "score",
    }
    text = sheet.drop(column for column in needed if not needed[column]).write_csv()
    # Excel reads CSV as UTF-8 only after a byte-order mark.
    write_whole(path, text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _as_text(name: str) -> str:
    """Mark what a spreadsheet would alter, taking it for a number, date or formula."""
    return name if _SURVIVES.match(name) else f"'{name}"


def unmarked(cell: str) -> str:
    """Undo `_as_text`. The table's reader has already done so for a formula."""
    return re.sub(r"^'(?!'*[=+\-@])", "", cell)
