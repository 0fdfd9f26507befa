"""Checks a table of labels against the runs that it labels."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import cast

import numpy as np

from oloproof_core._util.arrays import Floats
from oloproof_core.errors import OloproofError, quote, quote_name
from oloproof_core.interface import option
from oloproof_core.judges.label import BLANK, Label, Preferred, majority
from oloproof_core.labels.recording import Given
from oloproof_core.labels.sheet import unmarked
from oloproof_core.labels.subject import Subject
from oloproof_core.labels.table import file_error
from oloproof_core.scores.cells import Cells
from oloproof_core.scores.columns import PREFERENCES
from oloproof_core.scores.free_text import reads_as_sentence
from oloproof_core.scores.hashes import hashed_id
from oloproof_core.scores.reading import checked_name
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.store.runs import RunStore

_WORDS = {number: cast(Preferred, word) for word, number in PREFERENCES.items()}


@dataclass
class Part:
    """A table's rows for one run and criterion."""

    subject: Subject
    name_is_guessed: bool
    """The run has several names, and nothing says which of them was labelled."""
    rows: list[int] = field(default_factory=list)
    votes: dict[str, dict[str, Label]] = field(default_factory=dict)
    """For each case in the table, even a blank one: each labeller's label, in the order of rows."""
    size: int = 0
    """Of the sample that the sheet was drawn as. A team's own file has none."""

    @cached_property
    def labels(self) -> dict[str, Label]:
        """What the labellers of each labelled case amount to."""
        return {case: majority(tuple(said.values())) for case, said in self.votes.items() if said}

    @cached_property
    def batches(self) -> list[Given]:
        """Every case's first label, then every case's second, so that the earliest stays so."""
        rounds: dict[tuple[int, str], dict[str, Label]] = defaultdict(dict)
        for case, said in self.votes.items():
            for turn, (by, label) in enumerate(said.items()):
                rounds[turn, by][case] = label
        return [Given(by or None, rounds[turn, by]) for turn, by in sorted(rounds)]


def read_labels(
    cells: Cells, store: RunStore, run: Run | str | None, criterion: str | None
) -> list[Part]:
    """The table's labels, or an error that names the rows at fault."""
    parts = _parts(cells, store, run, criterion)
    _fill(cells, parts)
    if not any(part.batches for part in parts):
        raise file_error(
            cells, f"it has no labels. Type {_wanted(parts[0].subject.criterion)}, and save it."
        )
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
            subject = Subject.to_label(found, name or criterion or "")
        except OloproofError as error:
            cells.refuse(np.array(rows[:1]), str(error))
            continue
        if criterion in (None, subject.name):
            part = parts.setdefault((found.id, found.name, subject.name), Part(subject, guessed))
            part.rows.extend(rows)
    cells.raise_faults()
    if not parts:
        problem = f"it has no rows for {quote_name(criterion or '')}. Check {option('criterion')}."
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
    return judged == {c: one.score if is_score else one.choice for c, one in part.labels.items()}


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


def label_fault(label: Label, criterion: Criterion) -> str | None:
    """Why a label does not suit the criterion, if it does not."""
    if label != BLANK and bool(label.preferred) != (criterion.kind == "preference"):
        return f"this criterion takes {_wanted(criterion)}."
    if label.score is not None and criterion.kind != "score":
        return f"this criterion takes {_wanted(criterion)}, not a score."
    if label.preferred and (label.passed is not None or label.preferred not in PREFERENCES):
        return f"this criterion takes only {_wanted(criterion)}."
    if label.score is not None and not criterion.low <= label.score <= criterion.high:
        return f"the score is off the scale of {criterion.low:g} to {criterion.high:g}."
    return None


def _wanted(criterion: Criterion) -> str:
    if criterion.kind == "preference":
        return "candidate, baseline or tie in the preferred column"
    return "pass or fail in the passed column"


def _labels(cells: Cells, ceiling: float) -> list[Label]:
    """One for each row."""
    columns = (
        cells.verdicts("passed"),
        cells.numbers("score", ceiling),
        cells.preferences("preferred"),
    )

    @cache
    def label(passed: float, score: float, preferred: float) -> Label:
        verdict = None if passed == math.inf else bool(passed)
        return Label(verdict, None if score == math.inf else score, _WORDS.get(preferred))

    # NaN equals nothing, so the cache would never find a blank.
    return list(map(label, *(np.nan_to_num(column, nan=math.inf).tolist() for column in columns)))


def _labellers(cells: Cells, labels: Sequence[Label]) -> list[str]:
    """Each row's labeller, spelt as the table first does. Empty if it has no such column."""
    names, spelt = cells.names("labeller"), {"": ""}
    cells.refuse(
        names.where(reads_as_sentence(names.values)),
        "labeller reads as a sentence, and would be kept. Use a short name.",
    )
    for name in dict.fromkeys(texts := names.texts):
        try:
            if name:
                spelt.setdefault(name.casefold(), checked_name(name, "the labeller"))
        except OloproofError as error:
            cells.refuse(np.array([texts.index(name)]), str(error))
    if not names.blank.all():
        labelled = np.array([label != BLANK for label in labels])
        cells.refuse(names.blank & labelled, "labeller is blank. Say who gave this label.")
    return [spelt.get(name.casefold(), "") for name in texts]


def _fill(cells: Cells, parts: Sequence[Part]) -> None:
    cases = cells.names("case_id", required=True).texts
    repeats, sizes = cells.names("repeat", blanks=True).texts, cells.numbers("sample_size")
    labels = _labels(cells, max(part.subject.criterion.high for part in parts))
    labellers = _labellers(cells, labels)
    faults: dict[int, str] = {}
    for part in parts:
        part.size = _sample_size(cells, part, sizes)
        unsuited = {one: label_fault(one, part.subject.criterion) for one in set(labels)}
        written = [cases[row] for row in part.rows]
        known = part.subject.tries(written + [unmarked(case) for case in written if "'" in case])
        # A run holds an id that reads as a sentence as its hash, unless it was told to keep it.
        hashes = {case: hashed_id(case) for case in written if case not in known}
        known |= part.subject.tries(list(hashes.values()))
        for row, case in zip(part.rows, written, strict=True):
            if "'" in case and (part.size or case not in known) and unmarked(case) in known:
                case = unmarked(case)
            elif hashes.get(case) in known:
                case = hashes[case]
            label, said = labels[row], part.votes.setdefault(case, {})
            if case not in known:
                faults[row] = (
                    f"the run has no case {quote(case)}. Restore the id, or check the run."
                )
            elif repeats[row] and known[case].repeat not in (repeats[row], unmarked(repeats[row])):
                faults[row] = (
                    "a preference has one label for all its orders. Remove the repeat column."
                    if part.subject.criterion.kind == "preference"
                    else "only a case's first scored try is labelled. Remove this row."
                )
            elif fault := unsuited[label]:
                faults[row] = fault
            elif label != BLANK and said.setdefault(labellers[row], label) != label:
                faults[row] = "an earlier row labels this case otherwise. " + (
                    "Keep one label from each labeller."
                    if labellers[row]
                    else "Name each labeller in a labeller column."
                )
    cells.refuse(np.array(list(faults), int), faults.__getitem__)
    cells.raise_faults()
