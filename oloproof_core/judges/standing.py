"""Where a judge stands under a policy's bars, worked out afresh from its history."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.events import Attempted, Sampled
from oloproof_core.judges.finding import Finding, Look, Remedy
from oloproof_core.judges.history import Grounds, Histories, History
from oloproof_core.judges.measurement import bars_of, measure
from oloproof_core.policy.direction import direction
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Criterion

Status = Literal[
    "validated",
    "deterministic",
    "unchecked",
    "labelled",
    "not_validated",
    "withdrawn",
    "below_policy_bar",
    "retired",
]
TRUSTED = ("validated", "deterministic")


class Standing(NamedTuple):
    """A judge's status, with the finding and the samples that it rests on."""

    criterion: Criterion
    history: History
    status: Status
    finding: Finding | None = None
    samples: Sequence[Sampled] = ()

    @property
    def trusted(self) -> bool:
        """Whether rules may decide on its values."""
        return self.status in TRUSTED


def standing(criterion: Criterion, histories: Histories, policy: Policy) -> Standing:
    """Where the criterion's judge stands."""
    history = histories[Evaluator.of(criterion)]
    if history.retirement:
        return Standing(criterion, history, "retired")
    if criterion.deterministic:
        return Standing(criterion, history, "deterministic")
    if not history.samples:
        return Standing(criterion, history, "unchecked")
    if history.validation:
        return _checked_again(criterion, history, history.validation, policy)
    # Hide the figures until an attempt is recorded. Otherwise a user could keep adding labels
    # and stop when they look good.
    if not history.attempts or history.labelled_since_attempt:
        return Standing(criterion, history, "labelled")
    look = _look_of(history.attempts[-1], criterion, history.looks)
    found = measure(history, history.samples, look)
    return Standing(criterion, history, "not_validated", found, history.samples)


def _checked_again(
    criterion: Criterion, history: History, grounds: Grounds, policy: Policy
) -> Standing:
    """Later labels can undo a validation, but only an attempt, which spends a look, earns one."""
    shown = Standing(criterion, history, "validated")
    for samples, look in _checks(history, grounds, Look(bars_of(policy), direction(criterion))):
        found = measure(history, samples, look)
        if not found.passes:
            attempted = _look_of(grounds.attempt, criterion, look.number)
            stands = measure(history, samples, replace(attempted, at_best=look.at_best)).passes
            if look.at_best:
                found = measure(history, samples, replace(look, at_best=False))
                found = replace(found, remedy=Remedy("improve_judge", "fails_at_best"))
            status: Status = "below_policy_bar" if stands else "withdrawn"
            return Standing(criterion, history, status, found, samples)
        if not look.at_best:
            shown = shown._replace(finding=found, samples=samples)
    return shown


def _look_of(attempt: Attempted, criterion: Criterion, number: int) -> Look:
    return Look(attempt.bars, direction(replace(criterion, better=attempt.better)), number)


def _checks(
    history: History, grounds: Grounds, look: Look
) -> Iterator[tuple[Sequence[Sampled], Look]]:
    yield grounds.samples, replace(look, number=grounds.look)
    settled, latest = history.settled_samples, replace(look, number=history.looks)
    if len(settled) > len(grounds.samples):
        yield settled, latest
    # Each unfinished sample is checked by itself, so that the blanks of a larger one cannot
    # drown its labels.
    for sample in (*history.samples, *history.samples_past_gap):
        outgrown = sample.past_gap and len(sample.cases) <= max(
            (len(other.cases) for other in settled if other.run == sample.run), default=0
        )
        if sample not in settled and not outgrown:
            yield [*settled, sample], replace(latest, at_best=True)
