"""Where a judge stands under a policy's bars, recomputed from the record."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Protocol

from oloproof_core.figures import counted
from oloproof_core.judges.evaluator import Evaluator, verdict_serving
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.history import Histories, History
from oloproof_core.judges.measurement import bars_of, measure
from oloproof_core.judges.results import CheckedRun, JudgeStanding, Measurement, Status
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Better, Criterion

FIRST_SAMPLE = 60


class HasId(Protocol):
    @property
    def id(self) -> str: ...


def labelling_commands(
    runs: Sequence[HasId], criterion: str, size: int = FIRST_SAMPLE
) -> list[str]:
    ids = " ".join(dict.fromkeys(run.id for run in runs))
    sheet = "labels.csv" if size == FIRST_SAMPLE else f"labels-{size}.csv"
    return [
        f"oloproof labels export {ids} --criterion {shlex.quote(criterion)} --sample {size} --out {sheet}",
        f"oloproof labels import {sheet} --by YOUR_NAME",
    ]


def next_commands(
    history: History, runs: Sequence[HasId], measured: Measurement | None, via: Evaluator
) -> list[str]:
    """What would bring an unvalidated judge closer. `via` is the evaluator to label for it."""
    validate = [f"oloproof evaluators validate {via.id} --by YOUR_NAME"]
    if history.samples and not measured:
        return [f"oloproof evaluators validate {history.evaluator.id} --by YOUR_NAME"]
    if not measured:
        return labelling_commands(runs, via.criterion) + validate if runs else []
    if not measured.blank and not measured.labels_needed:
        return []
    sampled = max(len(sample.cases) for sample in history.samples)
    size = sampled * (measured.labels_needed or 0) // max(measured.labels, 1) or sampled
    return labelling_commands(checked_runs(history.samples)[-2:], via.criterion, size) + validate


def checked_runs(samples: Sequence[Sampled]) -> list[CheckedRun]:
    return [
        CheckedRun(id=run, name=name) for run, name in {s.run: s.run_name for s in samples}.items()
    ]


def standing(
    criterion: Criterion,
    histories: Histories,
    policy: Policy,
    runs: Sequence[HasId],
    criteria: Mapping[str, Criterion],
) -> JudgeStanding:
    evaluator = Evaluator.of(criterion)
    history = histories[evaluator]
    status, measured, samples = _status(history, policy, criterion.better, criterion.deterministic)
    act = history.retirement or history.validation or history.attempt
    checked_on = checked_runs(samples)
    on = " and ".join(run.name for run in checked_on[-4:])
    signed = f"by {act.by} on {act.at:%Y-%m-%d}" if act else ""
    found = f"On {on}, it {measured.summary}." if measured else ""
    why = " ".join([found, *measured.shortfalls, measured.advice or ""]) if measured else ""
    summary = {
        "deterministic": "Scored by code, so it needs no validation.",
        "unchecked": "Not checked against people.",
        "labelled": f"Not validated yet, though it has {counted(len(history.votes), 'label')}.",
        "validated": f"Validated {signed}. {found}",
        "not_validated": f"Not validated. {why}" if why else "Not validated at the last attempt.",
        "withdrawn": f"No longer validated, given later labels. {why}",
        "below_policy_bar": f"Validated {signed}, but not to this policy's bar. {why}",
        "retired": f"Retired {signed}.",
    }[status].strip()
    via = Evaluator.of(verdict_serving(criterion, criteria) or criterion)
    is_open = status not in ("deterministic", "validated", "retired")
    failing = measured if measured and not measured.passes else None
    return JudgeStanding(
        evaluator=evaluator.id,
        criterion=criterion.name,
        kind=criterion.kind,
        judges=[str(judge) for judge in criterion.judges if any(judge)],
        status=status,
        summary=summary,
        labels=len(history.votes),
        checked_on=checked_on,
        by=act.by if act else None,
        at=act.at if act else None,
        measurement=measured,
        commands=next_commands(history, runs, failing, via) if is_open else [],
    )


def _status(
    history: History, policy: Policy, better: Better | None, deterministic: bool
) -> tuple[Status, Measurement | None, Sequence[Sampled]]:
    if history.retirement:
        return "retired", None, ()
    if deterministic:
        return "deterministic", None, ()
    if not history.samples:
        return "unchecked", None, ()
    if validation := history.validation:
        samples, look = history.settled_samples, max(history.looks, 1)
        better = better or validation.better
        measured = measure(history, samples, bars_of(policy), better, look)
        if measured.passes:
            return "validated", measured, samples
        stands = measure(history, samples, validation.bars, better, look).passes
        return "below_policy_bar" if stands else "withdrawn", measured, samples
    # Figures on labels that no attempt has paid for would be a free look.
    if history.attempt is None or history.labelled_since_attempt:
        return "labelled", None, ()
    last = history.attempt
    measured = measure(history, history.samples, last.bars, last.better, max(history.looks, 1))
    return "not_validated", measured, history.samples
