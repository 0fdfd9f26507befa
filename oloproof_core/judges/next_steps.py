"""The steps that would get the labels that a judge or a rule lacks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from oloproof_core.interface import Step
from oloproof_core.judges.evaluator import FIRST_SAMPLE, Evaluator, verdict_serving
from oloproof_core.judges.history import Histories
from oloproof_core.judges.standing import Standing
from oloproof_core.scores.run import Criterion, Run

if TYPE_CHECKING:
    from oloproof_core.judges.finding import Finding


def label_step(run_ids: Iterable[str], criterion: str, size: int = FIRST_SAMPLE) -> Step:
    """Label a sample of these runs."""
    return Step("label", criterion, tuple(dict.fromkeys(run_ids)), size)


def validate_step(evaluator: Evaluator) -> Step:
    """Try to validate this evaluator."""
    return Step("validate", evaluator.criterion, evaluator=evaluator.id)


def steps_to_trust(
    judge: Standing,
    histories: Histories,
    beside: Mapping[str, Criterion],
    runs: Mapping[str, Iterable[Criterion]],
) -> list[Step]:
    """What could validate a judge. `runs` gives the criteria of each run that may be labelled."""
    if judge.trusted or judge.status == "retired":
        return []
    history, found = judge.history, judge.finding
    via = Evaluator.of(verdict_serving(judge.criterion, beside) or judge.criterion)
    if history.samples and (not histories[via].samples or histories[via].retirement):
        via = history.evaluator
    validate = validate_step(via)
    if not history.samples:
        # A compared run may have scored nothing, or have used only some of the judges.
        ids = [run for run, criteria in runs.items() if via in map(Evaluator.of, criteria)]
        return [label_step(ids, via.criterion), validate] if ids else []
    if found and found.remedy and found.remedy.flaw == "fails_at_best":
        return []
    untried = judge.status == "below_policy_bar" and len(judge.samples) < len(history.samples)
    if not found or untried:
        return [validate]
    if not found.blank and not found.labels_needed:
        return []
    wanting = [s for s in history.samples if not (found.blank and history.is_complete(s))]
    if found.blank and not (wanting := [s for s in wanting if not s.attested]):
        return []  # Its blanks are in the team's own file, and no sheet would hold them.
    largest = max(reversed(wanting), key=lambda sample: len(sample.cases))
    ids = list(dict.fromkeys(sample.run for sample in wanting if sample.cases == largest.cases))
    return [
        label_step(ids[-2:], via.criterion, found.labels_needed or len(largest.cases)),
        validate,
    ]


def steps_for_people(runs: Sequence[Run], criterion: str, histories: Histories) -> list[Step]:
    """Fill the largest sample that any of the runs has, or start one."""
    size = max(_sample_size(run, criterion, histories) for run in runs)
    return [label_step((run.id for run in runs), criterion, size or FIRST_SAMPLE)]


def steps_for_candidate(
    run: Run, criterion: str, histories: Histories, found: Finding | None
) -> list[Step]:
    """Fill the run's sample or extend it, if either could help. `found` is on that sample."""
    if not found or not (found.blank or found.labels_needed):
        return []
    size = _sample_size(run, criterion, histories)
    verdict = verdict_serving(run.criteria[criterion], run.criteria)
    if verdict and _sample_size(run, verdict.name, histories) >= size:
        criterion = verdict.name
    return [label_step([run.id], criterion, found.labels_needed or max(size, found.labels))]


def _sample_size(run: Run, criterion: str, histories: Histories) -> int:
    return histories[Evaluator.of(run.criteria[criterion])].sample_size(run.id)
