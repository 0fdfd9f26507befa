"""Reads a labelled sheet, or a team's own label file, into the judges file."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from oloproof_core._util.arrays import Floats
from oloproof_core.errors import OloproofError, counted, quote
from oloproof_core.importing.delimited import read_table
from oloproof_core.judges.history import BLANK, History, Label
from oloproof_core.judges.measurement import FIRST_SAMPLE
from oloproof_core.judges.record import DEFAULT_JUDGES, JudgesFile, appending
from oloproof_core.judges.suggestions import labelling_commands, validation_command
from oloproof_core.labels.drawing import Additions, Subject, head
from oloproof_core.labels.sample import unmarked
from oloproof_core.report.judge_results import LabelsImported
from oloproof_core.scores.cells import Cells
from oloproof_core.scores.columns import column_name
from oloproof_core.scores.run import Run
from oloproof_core.scores.source import File, Source
from oloproof_core.store.runs import RunStore, StoreLike

_COLUMNS = {"case_id", "run_id", "criterion", "sample_size", "repeat", "passed", "score"}


@dataclass
class _Part:
    """A sheet's rows for one run and criterion."""

    subject: Subject
    rows: list[int]
    labels: dict[str, Label] = field(default_factory=dict)
    size: int = 0


def import_labels(
    sheet: File,
    *,
    by: str | None = None,
    run: Run | str | None = None,
    criterion: str | None = None,
    store: StoreLike | None = None,
    judges: JudgesFile = DEFAULT_JUDGES,
) -> LabelsImported:
    """Record all of a file's labels, or none. Importing it again changes nothing."""
    source = Source.of(sheet)
    cells = _read(source)
    runs = RunStore.of(store)
    parts = _parts(cells, runs, runs.get(run) if isinstance(run, str) else run, criterion, source)
    _fill(cells, parts)
    if not any(part.labels for part in parts):
        raise source.error("it has no labels. Type pass or fail in the passed column, and save it.")
    # Verdicts go first, so that a score's own labels overrule those that a verdict lends it.
    parts.sort(key=lambda part: part.subject.criterion.kind == "score")
    together: dict[tuple[str, int], list[_Part]] = defaultdict(list)
    for part in parts:
        together[part.subject.name, part.size].append(part)
    added = 0
    with appending(judges) as (known, events):
        additions = Additions(known, events, by)
        for (_, size), group in together.items():
            for drawn in [group] if len(group) == 2 else [[part] for part in group]:
                sample = head([part.subject for part in drawn], size) if size else None
                for part in drawn:
                    added += additions.label(part.subject, part.labels, sample)
    recorded = [(part, additions.histories[part.subject.evaluator]) for part in parts]
    ignored = len(set(cells.frame.columns) - _COLUMNS)
    return LabelsImported(
        added=added,
        unchanged=sum(len(part.labels) for part in parts) - added,
        blank=sum(len(history.unlabelled_on(part.subject.run.id)) for part, history in recorded),
        outside_sample=sum(_outside_sample(*item) for item in recorded),
        evaluators=list(dict.fromkeys(part.subject.evaluator.id for part in parts)),
        notes=[f"{counted(ignored, 'other column')} not read or kept."] if ignored else [],
        commands=list(dict.fromkeys(command for item in recorded for command in _next(*item))),
    )


def _outside_sample(part: _Part, history: History) -> int:
    samples = history.samples_on(part.subject.run.id)
    return len(part.labels.keys() - {case for sample in samples for case in sample.cases})


def _next(part: _Part, history: History) -> list[str]:
    """An attempt on the few labels that happen to head the order would waste a look."""
    subject = part.subject
    sampled = max((len(sample.cases) for sample in history.samples), default=0)
    validate = [validation_command(subject.evaluator)]
    if sampled >= FIRST_SAMPLE or not _outside_sample(part, history):
        return validate
    return labelling_commands([subject.run], subject.name) + validate


def _read(source: Source) -> Cells:
    table = read_table(source)
    frame = table.frame.rename(column_name)
    if {"judge", "judge_version", "score_min"} & set(frame.columns):
        raise source.error("it is a scores file, with a judge's values. Give people's labels.")
    if not {"passed", "score"} & set(frame.columns):
        raise source.error("it has no column passed or score. Add one.", f"row {table.header.row}")
    if frame.is_empty():
        raise source.error("it has no rows. Export a sheet and label it.")
    return Cells(frame, source.name, table.place)


def _parts(
    cells: Cells, store: RunStore, run: Run | None, criterion: str | None, source: Source
) -> list[_Part]:
    if run is None and "run_id" not in cells.frame:
        raise source.error("it has no run_id column. Name the labelled run with --run.")
    if criterion is None and "criterion" not in cells.frame:
        raise source.error("it has no criterion column. Name one with --criterion.")
    run_ids = cells.names("run_id", required=run is None)
    criteria = cells.names("criterion", required=criterion is None)
    cells.raise_faults()
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, key in enumerate(zip(run_ids.texts, criteria.texts, strict=True)):
        groups[key].append(row)
    parts: dict[tuple[str, str], _Part] = {}
    loaded = {"": run, run.id: run} if run else {}
    for (run_id, written), rows in groups.items():
        try:
            if run_id not in loaded:
                loaded[run_id] = store.get(run_id)
            found = loaded[run_id]
            if run and found.id != run.id:
                raise OloproofError("run_id is not the run that --run names. Leave --run out.")
            name = written if written in found.criteria else unmarked(written)
            subject = Subject(found, name or criterion or "")
        except OloproofError as error:
            cells.refuse(np.array(rows[:1]), str(error))
            continue
        if criterion in (None, subject.name):
            parts.setdefault((found.id, subject.name), _Part(subject, [])).rows.extend(rows)
    cells.raise_faults()
    if not parts:
        raise source.error(f"it has no rows for {quote(criterion)}. Check --criterion.")
    return list(parts.values())


def _sample_size(cells: Cells, part: _Part, sizes: Floats) -> int:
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


def _fill(cells: Cells, parts: list[_Part]) -> None:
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
        for row, case in zip(part.rows, written, strict=True):
            if (part.size or case not in known) and unmarked(case) in known:
                case = unmarked(case)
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
