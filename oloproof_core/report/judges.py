"""Puts the facts about a judge and their sentences together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oloproof_core.interface import Step, current
from oloproof_core.judges.standing import Standing
from oloproof_core.report.judge_results import (
    CheckedRun,
    Confusion,
    Figure,
    JudgeStanding,
    Measurement,
)
from oloproof_core.scores.columns import PREFERENCES
from oloproof_core.scores.run import Criterion
from oloproof_core.stats.observations import Estimate
from oloproof_core.wording import judges as words

if TYPE_CHECKING:
    from oloproof_core.judges.events import Sampled
    from oloproof_core.judges.finding import Finding


def describe_standing(judge: Standing, steps: Sequence[Step]) -> JudgeStanding:
    """Where a judge stands, and what could change that."""
    history, checked_on = judge.history, checked_runs(judge.samples)
    attempt = history.validation.attempt if history.validation else None
    act = history.retirement or attempt or next(reversed(history.attempts), None)
    return JudgeStanding(
        evaluator=history.evaluator.id,
        criterion=judge.criterion.name,
        kind=judge.criterion.kind,
        judges=judge_names(judge.criterion),
        status=judge.status,
        summary=words.standing_summary(judge, act, [run.name for run in checked_on]),
        labels=len(history.votes),
        unlabelled=history.blank,
        checked_on=checked_on,
        by=act.by if act else None,
        at=act.at if act else None,
        measurement=describe_finding(judge.finding, judge.samples) if judge.finding else None,
        steps=list(steps),
        commands=current().commands(steps),
    )


def describe_finding(found: Finding, samples: Sequence[Sampled]) -> Measurement:
    """A judge against the labels of these samples."""
    main, table, cells = _figure(found.main, found.bar), found.table, found.cells
    caught, failures = found.failures or (None, None)
    preferences = None
    if cells is not None and table is None:
        preferences = {
            judge: {people: cells.get((row, column), 0) for people, column in PREFERENCES.items()}
            for judge, row in PREFERENCES.items()
        }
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
        preferences=preferences,
        kappa=found.kappa,
        agreement=None if cells is None else main,
        bias=found.bias and Figure(**found.bias._asdict(), text=words.bias_text(found, found.bias)),
        established_bias=words.established_bias(found),
        attested_by=words.attesters(samples),
        caveats=words.caveats(found, samples),
        chance=found.chance,
        failures=failures,
        failures_caught=caught,
        sharpness=found.sharpness and _figure(found.sharpness),
        concordance=main if cells is None else None,
        pairs=len(found.outcomes) if cells is None else None,
        leniency=found.leniency,
        shortfalls=words.shortfalls(found),
        summary=words.finding_summary(found),
        advice=words.remedy(found),
        labels_needed=found.labels_needed,
    )


def _figure(shown: Estimate, bar: float | None = None) -> Figure:
    return Figure(**shown._asdict(), text=words.rate(shown, bar))


def checked_runs(samples: Sequence[Sampled]) -> list[CheckedRun]:
    """The runs that the samples were drawn from."""
    names = {sample.run: sample.run_name for sample in samples}
    return [CheckedRun(id=run, name=name) for run, name in names.items()]


def judge_names(criterion: Criterion) -> list[str]:
    """The judges that the criterion names."""
    return [str(judge) for judge in criterion.judges if any(judge)]
