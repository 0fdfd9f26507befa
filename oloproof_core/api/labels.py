"""Draws a blind sample for people to label, and records their labels."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from oloproof_core.errors import OloproofError, counted, quote_name
from oloproof_core.interface import Step, current, option
from oloproof_core.judges.evaluator import FIRST_SAMPLE
from oloproof_core.judges.history import Histories, History
from oloproof_core.judges.label import BLANK, Label, Preferred
from oloproof_core.judges.location import DEFAULT_JUDGES, JudgesFile
from oloproof_core.judges.next_steps import label_step, validate_step
from oloproof_core.labels.progress import Progress, progress
from oloproof_core.labels.reading import Part, label_fault, read_labels
from oloproof_core.labels.recording import Given, Recorder, recording
from oloproof_core.labels.sampling import attested, head
from oloproof_core.labels.sheet import ToLabel, write_sheet
from oloproof_core.labels.subject import Subject
from oloproof_core.labels.table import COLUMNS, file_error, open_labels
from oloproof_core.report.label_results import LabelsImported
from oloproof_core.scores.cells import Cells
from oloproof_core.scores.reading import Scores, read_run
from oloproof_core.scores.run import Run
from oloproof_core.store.runs import RunStore, StoreLike
from oloproof_core.wording.judges import import_notes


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
        self._subjects: dict[str, Subject] = {}
        self._judges, self._several_names = judges, False
        for run in given:
            if isinstance(run, str):
                info = (stored := RunStore.of(store)).find(run)
                run = stored.load(info)
                self._several_names |= bool(info.other_names)
            self._subjects[run.id] = Subject.to_label(run, criterion)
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
        waiting = set(self.progress("").pending)
        return [answer for answer in self.answers if answer in waiting]

    def progress(self, by: str) -> Progress:
        """This person's own labels, and what to offer them next."""
        histories = Histories.read(self._judges, may_be_new=True)
        of_runs = {run: histories[subject.evaluator] for run, subject in self._subjects.items()}
        uniform = [run for run, subject in self._subjects.items() if subject.is_uniform]
        return progress(self.answers, of_runs, by, uniform)

    def label(
        self,
        answer: ToLabel,
        *,
        by: str,
        passed: bool | None = None,
        score: float | None = None,
        preferred: Preferred | None = None,
    ) -> None:
        """Record one label at once. From the first, answers left blank count against the judge."""
        label, name = Label(passed, score, preferred), quote_name(self.criterion.name)
        if answer not in self.answers or label == BLANK:
            wanted = "pass, fail or a score"
            if self.criterion.kind == "preference":
                wanted = "candidate, baseline or tie"
            raise OloproofError(f"give {wanted} for an answer in this sample.")
        if fault := label_fault(label, self.criterion):
            given = "label" if score is None else "score"
            raise OloproofError(f"that is no {given} for {name}: {fault}")
        with recording(self._judges, by) as recorder:
            for run_id, subject in self._subjects.items():
                labels = {answer.case_id: label} if run_id == answer.run_id else {}
                recorder.label(subject, [Given(None, labels)], self._draw)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the sheet as CSV, never over an existing file."""
        write_sheet(path, self.answers, self.criterion, named=self._several_names)


def import_labels(
    sheet: Scores,
    *,
    by: str | None = None,
    run: Run | str | None = None,
    criterion: str | None = None,
    random_sample: bool = False,
    worksheet: str | None = None,
    store: StoreLike | None = None,
    judges: JudgesFile = DEFAULT_JUDGES,
) -> LabelsImported:
    """Record all the labels of a file or data frame, or none. A second import changes nothing.

    `random_sample` records the importer's word that its cases were drawn at random, and were not
    used to choose or tune this judge. `worksheet` picks one of a workbook's sheets.
    """
    cells, stored = open_labels(sheet, worksheet), RunStore.of(store)
    parts = read_labels(cells, stored, run, criterion)
    _check_is_no_stored_run(cells, stored)
    if random_sample and any(part.size for part in parts):
        remedy = f"Leave {option('random_sample')} out."
        raise file_error(cells, f"it is an exported sheet, and so a sample already. {remedy}")
    # Verdicts go first, so that a score's own labels overrule those that a verdict lends it.
    parts.sort(key=lambda part: part.subject.criterion.kind == "score")
    together: dict[tuple[str, int], list[Part]] = defaultdict(list)
    for part in parts:
        together[part.subject.name, part.size].append(part)
    added = 0
    with recording(judges, by) as recorder:
        replaced = sum(_changes(cells, part, recorder, signed=by is not None) for part in parts)
        for (_, size), group in together.items():
            for drawn in [group] if len(group) == 2 else [[part] for part in group]:
                sample = head([part.subject for part in drawn], size) if size else None
                for part in drawn:
                    own = attested(part.subject, part.votes) if random_sample else sample
                    added += recorder.label(part.subject, part.batches, own)
    recorded = [(part, recorder.histories[part.subject.evaluator]) for part in parts]
    steps = list(dict.fromkeys(step for item in recorded for step in _next_steps(*item)))
    return LabelsImported(
        added=added,
        unchanged=sum(len(given.labels) for part in parts for given in part.batches) - added,
        blank=sum(_blank(*item) for item in recorded),
        outside_sample=sum(_outside_sample(*item) for item in recorded),
        evaluators=list(dict.fromkeys(part.subject.evaluator.id for part in parts)),
        notes=import_notes(
            attested_by=recorder.by if random_sample else None,
            replaced=replaced,
            under_other_name=sum(_under_other_name(*item) for item in recorded),
            other_rows=cells.frame.height - sum(len(part.rows) for part in parts),
            other_columns=len(set(cells.frame.columns) - COLUMNS),
        ),
        steps=steps,
        commands=current().commands(steps),
    )


def _check_is_no_stored_run(cells: Cells, store: RunStore) -> None:
    """The other run's scores file is as easy to give by mistake as the labelled run's."""
    read_as = None
    if "criterion" in cells.frame and "run_id" not in cells.frame:
        with suppress(OloproofError):
            read_as = read_run(cells.frame).id
    for info in store.list() if read_as else ():
        if info.id == read_as:
            problem = (
                f"it holds the scores of the run {quote_name(info.name)}. Give people's labels."
            )
            raise file_error(cells, problem)


def _changes(cells: Cells, part: Part, recorder: Recorder, *, signed: bool) -> int:
    """Count the labels that would be replaced, and refuse unless they are surely the same ones."""
    changes = sum(recorder.changes(part.subject, given) for given in part.batches)
    if changes and (not signed or part.name_is_guessed):
        doubt = (
            f"of a run that has several names. Say which was labelled with {option('run', 'NAME')}"
            if signed
            else f"given earlier. Sign the correction with {option('by', 'NAME')}"
            if part.batches[0].by
            else f"given under this login. Say who labelled with {option('by', 'NAME')}: the same "
            "name corrects them, and another adds a second opinion"
        )
        raise file_error(cells, f"it would change {counted(changes, 'label')} {doubt}.")
    return changes


def _blank(part: Part, history: History) -> int:
    samples = history.samples_on(part.subject.run.id)
    return len(history.votes.unlabelled(a for sample in samples for a in sample.answers()))


def _outside_sample(part: Part, history: History) -> int:
    samples = history.samples_on(part.subject.run.id)
    outside = part.votes.keys() - {case for sample in samples for case in sample.cases}
    return sum(bool(part.votes[case]) for case in outside)


def _under_other_name(part: Part, history: History) -> int:
    run_id = part.subject.run.id
    if not history.votes.has_other_names:
        return 0
    return sum(len(set(history.votes.labels((run_id, case)))) > 1 for case in part.labels)


def _next_steps(part: Part, history: History) -> list[Step]:
    """An attempt on the few labels that happen to head the order would waste a look."""
    subject = part.subject
    sampled = max((len(sample.cases) for sample in history.samples), default=0)
    if sampled >= FIRST_SAMPLE or not _outside_sample(part, history):
        return [validate_step(subject.evaluator)]
    return [label_step([subject.run.id], subject.name), validate_step(subject.evaluator)]
