"""What attempts to validate a judge find, and whether later labels undo that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from oloproof_core.judges.events import Attempted, Sampled
from oloproof_core.judges.finding import Finding, Look, Remedy
from oloproof_core.judges.history import Grounds, History
from oloproof_core.judges.measurement import bars_of, measure
from oloproof_core.judges.standing import Standing, Status
from oloproof_core.policy.direction import direction
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Criterion

_Check: TypeAlias = tuple[Sequence[Sampled], Look]


def standing_on_samples(criterion: Criterion, history: History, policy: Policy) -> Standing:
    """Where a judge stands once people have been given a sample of its cases."""
    if history.validation:
        return _checked_again(criterion, history, history.validation, policy)
    # Hide the figures until an attempt is recorded. Otherwise a user could keep adding labels
    # and stop when they look good.
    if not history.attempts or history.labelled_since_attempt:
        return Standing(criterion, history, "labelled")
    found, samples = _on_all(history, _look_of(history.attempts[-1], criterion, history.looks))
    return Standing(criterion, history, "not_validated", found, samples)


def attempt(criterion: Criterion, history: History, policy: Policy) -> Standing:
    """What an attempt to validate would find now. Record it: it spends a look."""
    if not history.samples:
        return Standing(criterion, history, "not_validated")
    found, samples = _on_all(
        history, Look(bars_of(policy), direction(criterion), history.next_look)
    )
    status: Status = "validated" if found.passes else "not_validated"
    return Standing(criterion, history, status, found, samples)


def _on_all(history: History, look: Look) -> tuple[Finding, Sequence[Sampled]]:
    samples = history.samples
    return _first_to_fail(history, [(samples, look), *_unfinished(history, samples, look)])[:2]


def _checked_again(
    criterion: Criterion, history: History, grounds: Grounds, policy: Policy
) -> Standing:
    """Later labels can undo a validation, but only an attempt, which spends a look, earns one."""
    latest = Look(bars_of(policy), direction(criterion), history.looks)
    settled = history.settled_samples
    checks = [(grounds.samples, replace(latest, number=grounds.look))]
    if len(settled) > len(grounds.samples):
        checks.append((settled, latest))
    found, samples, look = _first_to_fail(
        history, [*checks, *_unfinished(history, settled, latest)]
    )
    status: Status = "validated"
    if not found.passes:
        attempted = replace(_look_of(grounds.attempt, criterion, look.number), at_best=look.at_best)
        status = "below_policy_bar" if measure(history, samples, attempted).passes else "withdrawn"
    return Standing(criterion, history, status, found, samples)


def _look_of(tried: Attempted, criterion: Criterion, number: int) -> Look:
    return Look(tried.bars, direction(replace(criterion, better=tried.better)), number)


def _unfinished(history: History, settled: Sequence[Sampled], look: Look) -> Iterator[_Check]:
    """Each by itself, so that the blanks of a larger one cannot drown its labels."""
    for sample in (*history.samples, *history.samples_past_gap):
        if not any(s.run == sample.run and set(sample.cases) <= set(s.cases) for s in settled):
            yield [*settled, sample], replace(look, at_best=True)


def _first_to_fail(
    history: History, checks: Sequence[_Check]
) -> tuple[Finding, Sequence[Sampled], Look]:
    """Or else the last that passed with its blanks counted against the judge."""
    passed = []
    for samples, look in checks:
        found = measure(history, samples, look)
        if not found.passes:
            if look.at_best:
                found = measure(history, samples, replace(look, at_best=False))
                found = replace(found, remedy=Remedy("improve_judge", "fails_at_best"))
            return found, samples, look
        if not look.at_best:
            passed.append((found, samples, look))
    return passed[-1]
