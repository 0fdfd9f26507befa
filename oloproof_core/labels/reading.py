"""Checks a table of labels against the runs that it labels."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from oloproof_core._util.arrays import Floats
from oloproof_core.errors import OloproofError, quote
from oloproof_core.interface import option
from oloproof_core.judges.votes import BLANK, Label
from oloproof_core.labels.sheet import unmarked
from oloproof_core.labels.subject import Subject
from oloproof_core.labels.table import file_error
from oloproof_core.scores.cells import Cells
from oloproof_core.scores.hashes import hashed_id
from oloproof_core.scores.run import Run
from oloproof_core.store.runs import RunStore

COLUMNS = {"case_id", "run_id", "run_name", "criterion", "sample_size", "repeat", "passed", "score"}


@dataclass
class Part:
    """A table's rows for one run and criterion."""

    subject: Subject
    name_is_guessed: bool
    """The run has several names, and nothing says which of them was labelled."""
    rows: list[int] = field(default_factory=list)
    labels: dict[str, Label] = field(default_factory=dict)
    size: int = 0
    """Of the sample that the sheet was drawn as. A team's own file has none."""


def read_labels(
    cells: Cells, store: RunStore, run: Run | str | None, criterion: str | None
) -> list[Part]:
    """The table's labels, or an error that names the rows at fault."""
    parts = _parts(cells, store, run, criterion)
    _fill(cells, parts)
    if not any(part.labels for part in parts):
        problem = "it has no labels. Type pass or fail in the passed column, and save it."
        raise file_error(cells, problem)
    if all(_repeats_the_run(cells, part) for part in parts):
        raise file_error(cells, "it holds the run's own scores. Give people's labels.")
    return parts


def _parts(
    cells: Cells, store: RunStore, reference: Run | str | None, criterion: str | None
) -> list[Part]:
    run = store.get(reference) if isinstance(reference, str) else reference
    for column, given, keyword in (("run_id", run, "run"), ("criterion", criterion, "criterion")):
        if given is None and column not in cells.frame:
            remedy = f"Name the labelled {keyword} with {option(keyword, 'NAME')}."
            raise file_error(cells, f"it has no {column} column. {remedy}")
    columns = (
        cells.names("run_id", required=run is None),
        cells.names("run_name"),
        cells.names("criterion", required=criterion is None),
    )
    cells.raise_faults()
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, key in enumerate(zip(*(column.texts for column in columns), strict=True)):
        groups[key].append(row)
    parts: dict[tuple[str, str, str], Part] = {}
    loaded = {"": (run, False), run.id: (run, False)} if run else {}
    for (run_id, run_name, written), rows in groups.items():
        try:
            if run_id not in loaded:
                loaded[run_id] = _stored(store, run_id)
            found, guessed = loaded[run_id]
            if run and found.id != run.id:
                raise OloproofError(f"run_id is another run's. Leave {option('run')} out.")
            if run_id and run_name:
                found, guessed = replace(found, name=_run_name(run_name, store, found)), False
            name = written if written in found.criteria else unmarked(written)
            subject = Subject(found, name or criterion or "")
        except OloproofError as error:
            cells.refuse(np.array(rows[:1]), str(error))
            continue
        if criterion in (None, subject.name):
            part = parts.setdefault((found.id, found.name, subject.name), Part(subject, guessed))
            part.rows.extend(rows)
    cells.raise_faults()
    if not parts:
        problem = f"it has no rows for {quote(criterion)}. Check {option('criterion')}."
        raise file_error(cells, problem)
    return list(parts.values())


def _stored(store: RunStore, reference: str) -> tuple[Run, bool]:
    """The run, and whether its name is a guess.

    A sheet names its run once that has several names, so one that does not is from before.
    """
    info = store.find(reference)
    if info.other_names and info.name != reference:
        return replace(store.load(info), name=info.other_names[0]), True
    return store.load(info), False


def _run_name(cell: str, store: RunStore, run: Run) -> str:
    """A name that the run is known by. Other text is kept only as a hash: it could be anything."""
    known = {run.name}
    for info in store.list():
        if info.id == run.id:
            known |= {info.name, *info.other_names}
    return next((name for name in (unmarked(cell), cell) if name in known), hashed_id(cell))


def _repeats_the_run(cells: Cells, part: Part) -> bool:
    """Whether these rows, read as a scores file, would be all of the run's for the criterion."""
    subject, columns = part.subject, cells.frame.columns
    if (
        part.size
        or subject.criterion.names_a_judge
        or {"criterion", subject.name}.isdisjoint(columns)
    ):
        return False
    judged = {
        c: one.judge for c, one in subject.tries(subject.case_ids).items() if one.judge is not None
    }
    is_score = subject.criterion.kind == "score"
    return judged == {c: one.score if is_score else one.passed for c, one in part.labels.items()}


def _sample_size(cells: Cells, part: Part, sizes: Floats) -> int:
    """Zero if none is stated. A slip here would count against the judge for good."""
    rows = np.array(part.rows)[np.isfinite(sizes[part.rows])]
    if not rows.size:
        return 0
    size = Counter(sizes[rows].tolist()).most_common(1)[0][0]
    possible = size.is_integer() and 1 <= size <= len(part.subject.run.case_ids)
    cells.refuse(
        rows[sizes[rows] != size] if possible else rows,
        "sample_size was changed. Restore it, and import each sheet by itself.",
    )
    return int(size)


def _fill(cells: Cells, parts: Sequence[Part]) -> None:
    cases = cells.names("case_id", required=True).texts
    repeats = cells.names("repeat", blanks=True).texts
    verdicts, sizes = cells.verdicts("passed").tolist(), cells.numbers("sample_size")
    scores = cells.numbers("score", max(part.subject.criterion.high for part in parts)).tolist()
    faults: dict[int, str] = {}
    for part in parts:
        criterion = part.subject.criterion
        part.size = _sample_size(cells, part, sizes)
        written = [cases[row] for row in part.rows]
        known = part.subject.tries(written + [unmarked(case) for case in written if "'" in case])
        # A run holds an id that reads as a sentence as its hash, unless it was told to keep it.
        hashes = {case: hashed_id(case) for case in written if case not in known}
        known |= part.subject.tries(list(hashes.values()))
        for row, case in zip(part.rows, written, strict=True):
            if (part.size or case not in known) and unmarked(case) in known:
                case = unmarked(case)
            elif hashes.get(case) in known:
                case = hashes[case]
            passed, score = (None if math.isnan(v) else v for v in (verdicts[row], scores[row]))
            label = Label(None if passed is None else bool(passed), score)
            if case not in known:
                faults[row] = (
                    f"the run has no case {quote(case)}. Restore the id, or check the run."
                )
            elif repeats[row] and known[case].repeat not in (repeats[row], unmarked(repeats[row])):
                faults[row] = "only a case's first scored try is labelled. Remove this row."
            elif score is not None and criterion.kind != "score":
                faults[row] = "this criterion takes pass or fail in the passed column, not a score."
            elif score is not None and not criterion.low <= score <= criterion.high:
                faults[row] = (
                    f"the score is off the scale of {criterion.low:g} to {criterion.high:g}."
                )
            elif label != BLANK and part.labels.setdefault(case, label) != label:
                faults[row] = (
                    "an earlier row labels this case otherwise. Use a file for each labeller."
                )
    cells.refuse(np.array(list(faults), int), faults.__getitem__)
    cells.raise_faults()
