"""A blind sample to label, one answer at a time or as a sheet."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from oloproof_core._util.files import write_whole
from oloproof_core.errors import OloproofError, printable, quote
from oloproof_core.importing.delimited import WORKBOOK_SUFFIXES
from oloproof_core.judges.history import Histories, Label
from oloproof_core.judges.record import DEFAULT_JUDGES, JudgesFile, appending
from oloproof_core.labels.drawing import Additions, Subject, head
from oloproof_core.scores.run import Run
from oloproof_core.store.runs import RunStore, StoreLike

_DATE_WORD = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun"
_STAYS_TEXT = re.compile(rf"(?!true$|false$|(?:{_DATE_WORD})[a-z]*(?![a-z_]).*\d)[^\W\d]", re.I)


class ToLabel(NamedTuple):
    """An answer to look up. Nothing here tells what the judge made of it."""

    case_id: str
    run_id: str
    run_name: str
    repeat: str


class LabelSample:
    """The first `size` cases in the fixed order, for one run or the same ones for two."""

    def __init__(
        self,
        runs: Sequence[Run | str] | Run | str,
        criterion: str,
        size: int,
        *,
        store: StoreLike | None = None,
        judges: JudgesFile = DEFAULT_JUDGES,
    ) -> None:
        given = [runs] if isinstance(runs, Run | str) else runs
        if not 1 <= len(given) <= 2 or size < 1:
            raise OloproofError("a sample takes one run or two, and a size of at least 1.")
        found = [run if isinstance(run, Run) else RunStore.of(store).get(run) for run in given]
        self._subjects = {run.id: Subject(run, criterion) for run in found}
        self._judges = judges
        subjects = list(self._subjects.values())
        self.criterion, self.evaluator = subjects[-1].criterion, subjects[-1].evaluator.id
        self._draw = head(subjects, size)
        self.case_ids = self._draw.cases
        tries = [subject.tries(self.case_ids) for subject in subjects]
        self.answers = [
            ToLabel(case, subject.run.id, subject.run.name, tried[case].repeat)
            for case in self.case_ids
            for subject, tried in zip(subjects, tries, strict=True)
        ]

    def pending(self) -> list[ToLabel]:
        """The answers that nobody has labelled yet."""
        histories = Histories.read(self._judges)
        votes = {run: histories[subject.evaluator].votes for run, subject in self._subjects.items()}
        return [a for a in self.answers if (a.run_id, a.case_id) not in votes[a.run_id]]

    def label(
        self, answer: ToLabel, *, by: str, passed: bool | None = None, score: float | None = None
    ) -> None:
        """Record one label at once. From the first, answers left blank count against the judge."""
        criterion = self.criterion
        if answer not in self.answers or (passed is None and score is None):
            raise OloproofError("give pass, fail or a score for an answer in this sample.")
        if score is not None and not (
            criterion.kind == "score" and criterion.low <= score <= criterion.high
        ):
            raise OloproofError(f"{quote(score)} is no score for {quote(criterion.name)}.")
        with appending(self._judges) as (known, added):
            additions = Additions(known, added, by)
            for run_id, subject in self._subjects.items():
                labels = {answer.case_id: Label(passed, score)} if run_id == answer.run_id else {}
                additions.label(subject, labels, self._draw)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the sheet as CSV, never over an existing file."""
        name = printable(os.fspath(path))
        if Path(path).is_file():
            raise OloproofError(f"{name} already exists and may hold labels. Choose another --out.")
        if Path(path).suffix.lower() in WORKBOOK_SUFFIXES:
            raise OloproofError(f"{name}: a sheet is CSV, which spreadsheets open. End it in .csv.")
        sheet = pl.DataFrame(
            {
                "case_id": [_as_text(answer.case_id) for answer in self.answers],
                "run_id": [answer.run_id for answer in self.answers],
                "criterion": _as_text(self.criterion.name),
                "sample_size": len(self.case_ids),
                "repeat": [_as_text(a.repeat) if a.repeat else None for a in self.answers],
                "passed": None,
                "score": None,
            }
        )
        unused = ["repeat"] * (not any(a.repeat for a in self.answers))
        unused += ["score"] * (self.criterion.kind != "score")
        text = sheet.drop(unused).write_csv()
        # Excel reads CSV as UTF-8 only after a byte-order mark.
        write_whole(path, text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _as_text(name: str) -> str:
    """Mark what a spreadsheet could take for a number, date or formula."""
    return name if _STAYS_TEXT.match(name) else f"'{name}"


def unmarked(cell: str) -> str:
    """Undo `_as_text`. The table's reader has already done so for a formula."""
    return re.sub(r"^'(?!'*[=+\-@])", "", cell)
