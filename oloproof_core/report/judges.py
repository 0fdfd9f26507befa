"""Puts the facts about a judge and their sentences together."""

from collections.abc import Sequence

from oloproof_core.interface import Step, current
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.finding import Finding
from oloproof_core.judges.standing import Standing
from oloproof_core.report.judge_results import (
    CheckedRun,
    Confusion,
    Figure,
    JudgeStanding,
    Measurement,
    Validation,
)
from oloproof_core.scores.run import Criterion
from oloproof_core.stats.observations import Estimate
from oloproof_core.wording import judges as words


def describe_standing(judge: Standing, steps: Sequence[Step]) -> JudgeStanding:
    """Where a judge stands, and what could change that."""
    history, checked_on = judge.history, _checked_runs(judge.samples)
    attempt = history.validation.attempt if history.validation else None
    act = history.retirement or attempt or next(reversed(history.attempts), None)
    return JudgeStanding(
        evaluator=history.evaluator.id,
        criterion=judge.criterion.name,
        kind=judge.criterion.kind,
        judges=_names(judge.criterion),
        status=judge.status,
        summary=words.standing_summary(judge, act, [run.name for run in checked_on]),
        labels=len(history.votes),
        checked_on=checked_on,
        by=act.by if act else None,
        at=act.at if act else None,
        measurement=_measurement(judge.finding) if judge.finding else None,
        steps=list(steps),
        commands=current().commands(steps),
    )


def describe_attempt(tried: Standing, steps: Sequence[Step], *, trusted: bool) -> Validation:
    """What one attempt found. `trusted` is whether gates rely on the judge after it."""
    return Validation(
        evaluator=tried.history.evaluator.id,
        criterion=tried.criterion.name,
        judges=_names(tried.criterion),
        validated=tried.trusted,
        still_trusted=trusted and not tried.trusted,
        checked_on=_checked_runs(tried.samples),
        measurement=_measurement(tried.finding) if tried.finding else None,
        steps=list(steps),
        commands=current().commands(steps),
    )


def _measurement(found: Finding) -> Measurement:
    main, table = _figure(found.main, found.bar), found.table
    caught, failures = table.failures(found.look.better) if table else (None, None)
    return Measurement(
        labels=found.labels,
        blank=found.blank,
        unlabelled=found.blank,
        tied=found.tied,
        changed=found.changed,
        look=found.look.number,
        level=found.look.level,
        bar=found.bar,
        table=Confusion(**table._asdict()) if table else None,
        agreement=main if table else None,
        bias=found.bias and _figure(found.bias, found.look.bars.bias, change=True),
        chance=found.chance,
        failures=failures,
        failures_caught=caught,
        sharpness=found.sharpness and _figure(found.sharpness),
        concordance=None if table else main,
        pairs=None if table else len(found.outcomes),
        leniency=found.leniency,
        shortfalls=words.shortfalls(found),
        summary=words.finding_summary(found),
        advice=words.remedy(found),
        labels_needed=found.labels_needed,
    )


def _figure(shown: Estimate, bar: float | None = None, *, change: bool = False) -> Figure:
    return Figure(**shown._asdict(), text=words.rate(shown, bar, change=change))


def _checked_runs(samples: Sequence[Sampled]) -> list[CheckedRun]:
    names = {sample.run: sample.run_name for sample in samples}
    return [CheckedRun(id=run, name=name) for run, name in names.items()]


def _names(criterion: Criterion) -> list[str]:
    return [str(judge) for judge in criterion.judges if any(judge)]
