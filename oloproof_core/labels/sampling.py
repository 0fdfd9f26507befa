"""Which cases make a sample: a head of the evaluator's one fixed order, unless attested."""

import heapq
from collections.abc import Collection, Sequence
from typing import NamedTuple

from oloproof_core.errors import OloproofError, quote_name
from oloproof_core.judges.evaluator import FIRST_SAMPLE
from oloproof_core.labels.subject import Subject


class Draw(NamedTuple):
    """A sample's cases, in order."""

    cases: list[str]
    out_of: int
    past_gap: bool = False
    attested: bool = False


def head(subjects: Sequence[Subject], size: int) -> Draw:
    """The first cases in the sampling order, among those that all the subjects have."""
    first, last = subjects[0], subjects[-1]
    if first.evaluator.instruments != last.evaluator.instruments:
        raise OloproofError(
            f"the runs have different judges for {quote_name(first.name)}. Label each by itself."
        )
    shared = first.case_ids
    if shared != last.case_ids:
        shared = list(set(shared).intersection(last.case_ids))
    if not shared:
        raise OloproofError("the runs have no case in common. Label each by itself.")
    return Draw(heapq.nsmallest(size, shared, key=first.evaluator.rank), len(shared))


def attested(subject: Subject, cases: Collection[str]) -> Draw:
    """Cases that someone says were drawn at random."""
    return Draw(sorted(cases, key=subject.evaluator.rank), len(subject.case_ids), attested=True)


def covered(subject: Subject, labelled: Collection[str]) -> list[Draw]:
    """The sample that a team's own labels make, and then any head that reaches past its gap.

    The sample ends at the first gap. If that comes early, it is instead the longest head that
    ends in a label and is nine tenths labelled.
    """
    unscored = int((subject.run.rows_of(subject.name).judge < 0).sum())
    order, out_of, *_ = head([subject], len(labelled) * 10 // 9 + unscored)
    tries = subject.tries(order)
    labels = blanks = labels_before_gap = gapless = longest = 0
    for length, case in enumerate(order, 1):
        if case not in labelled:
            blanks += tries[case].judge is not None
            continue
        labels += 1
        if not blanks:
            labels_before_gap, gapless = labels, length
        if labels >= 9 * blanks:
            longest = length
    if labels_before_gap < FIRST_SAMPLE:
        return [Draw(order[:longest], out_of)]
    return [Draw(order[:gapless], out_of), Draw(order[:longest], out_of, past_gap=True)]
