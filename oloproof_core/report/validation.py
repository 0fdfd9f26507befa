"""Describes an attempt to validate a judge, and how its labellers agree."""

from collections.abc import Sequence

from oloproof_core.interface import Step, current
from oloproof_core.judges.standing import Standing
from oloproof_core.labels.disagreement import Pair, pairs_of_labellers
from oloproof_core.report.judges import checked_runs, describe_finding, judge_names
from oloproof_core.report.label_results import LabellerPair, Labellers, Validation
from oloproof_core.wording import judges as words


def describe_attempt(tried: Standing, steps: Sequence[Step], *, trusted: bool) -> Validation:
    """What one attempt found. `trusted` is whether gates rely on the judge after it."""
    sampled = ((sample.run, case) for sample in tried.samples for case in sample.cases)
    return Validation(
        evaluator=tried.history.evaluator.id,
        criterion=tried.criterion.name,
        judges=judge_names(tried.criterion),
        validated=tried.trusted,
        still_trusted=trusted and not tried.trusted,
        checked_on=checked_runs(tried.samples),
        measurement=describe_finding(tried.finding, tried.samples) if tried.finding else None,
        labellers=describe_labellers(pairs_of_labellers(tried.history, sampled)),
        steps=list(steps),
        commands=current().commands(steps),
    )


def describe_labellers(pairs: Sequence[Pair]) -> Labellers | None:
    """How often people agree with each other, if any two labelled one answer."""
    if not pairs:
        return None
    agreement = sum(pair.agreed for pair in pairs) / sum(pair.cases for pair in pairs)
    return Labellers(
        agreement=agreement,
        pairs=[LabellerPair(**pair._asdict()) for pair in pairs],
        summary=words.labellers_summary(agreement, pairs),
    )
