"""The commands that would get the labels a judge or a rule lacks, ready to paste."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Protocol

from oloproof_core.judges.evaluator import Evaluator, verdict_serving
from oloproof_core.judges.history import Histories
from oloproof_core.judges.measurement import FIRST_SAMPLE
from oloproof_core.report.judge_results import Measurement, checked_runs
from oloproof_core.scores.run import Criterion, Run


class HasId(Protocol):
    @property
    def id(self) -> str: ...


def labelling_commands(
    runs: Iterable[HasId], criterion: str, size: int = FIRST_SAMPLE
) -> list[str]:
    ids = list(dict.fromkeys(run.id for run in runs))
    sheet = _unused_sheet(ids, criterion, size)
    return [
        f"oloproof labels export {' '.join(ids)} --criterion {shlex.quote(criterion)} "
        f"--sample {size} --out {sheet}",
        f"oloproof labels import {sheet} --by YOUR_NAME",
    ]


def validation_command(evaluator: Evaluator) -> str:
    return f"oloproof evaluators validate {evaluator.id} --by YOUR_NAME"


def next_commands(
    criterion: Criterion,
    beside: Mapping[str, Criterion],
    histories: Histories,
    runs: Sequence[HasId],
    measured: Measurement | None,
) -> list[str]:
    """`measured` is what stands in the way, unless there are labels yet to be measured."""
    history = histories[Evaluator.of(criterion)]
    via = Evaluator.of(verdict_serving(criterion, beside) or criterion)
    if history.samples and (not histories[via].samples or histories[via].retirement):
        via = history.evaluator
    validate = [validation_command(via)]
    if not history.samples:
        # A compared run may have scored nothing, or have used only some of the judges.
        runs = [
            run
            for run in runs
            if not isinstance(run, Run) or Evaluator.of(run.criteria[via.criterion]) == via
        ]
        return labelling_commands(runs, via.criterion) + validate if runs else []
    if not measured:
        return validate
    if not measured.unlabelled and not measured.labels_needed:
        return []
    wanting = [s for s in history.samples if not (measured.unlabelled and history.is_complete(s))]
    largest = max(reversed(wanting), key=lambda sample: len(sample.cases))
    alike = checked_runs([sample for sample in wanting if sample.cases == largest.cases])[-2:]
    size = measured.labels_needed or len(largest.cases)
    return labelling_commands(alike, via.criterion, size) + validate


def commands_for_people(runs: Sequence[Run], criterion: str, histories: Histories) -> list[str]:
    """Fill the largest sample that any of the runs has, or start one."""
    size = max(_sample_size(run, criterion, histories) for run in runs)
    return labelling_commands(runs, criterion, size or FIRST_SAMPLE)


def commands_for_candidate(
    run: Run, criterion: str, histories: Histories, measured: Measurement | None
) -> list[str]:
    """Fill the run's sample or extend it, if either could help. `measured` is on that sample."""
    if not measured or not (measured.unlabelled or measured.labels_needed):
        return []
    size = _sample_size(run, criterion, histories)
    verdict = verdict_serving(run.criteria[criterion], run.criteria)
    if verdict and _sample_size(run, verdict.name, histories) >= size:
        criterion = verdict.name
    return labelling_commands([run], criterion, measured.labels_needed or size)


def _sample_size(run: Run, criterion: str, histories: Histories) -> int:
    samples = histories[Evaluator.of(run.criteria[criterion])].samples_on(run.id)
    return max((len(sample.cases) for sample in samples), default=0)


def _unused_sheet(run_ids: Sequence[str], criterion: str, size: int) -> str:
    """`labels export` never overwrites, and one report may suggest several sheets."""
    stem = "labels-" + re.sub(r"\W+", "-", criterion, flags=re.ASCII)[-40:].strip("-")
    if len(run_ids) == 1:
        stem += f"-{run_ids[0][:8]}"
    if size != FIRST_SAMPLE:
        stem += f"-{size}"
    names = (f"{stem}{f'-{number}' * (number > 1)}.csv" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))
