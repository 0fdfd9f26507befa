"""Whether more labels could help a judge that does not validate, and how many."""

import math
from collections.abc import Sequence
from dataclasses import replace

from oloproof_core.judges.evaluator import FIRST_SAMPLE
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.finding import Finding, Remedy
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.intervals import Method, Tally
from oloproof_core.stats.sample_size import MOST_CASES, Planner, Population

_TOO_FEW_TO_GIVE_UP = 20


def remedy(found: Finding, samples: Sequence[Sampled]) -> Remedy:
    """What to do about a finding that falls short on these samples."""
    if found.blank:
        return Remedy("label_blanks")
    flaw = "below_bar" if (found.main.estimate or 0) <= found.bar else found.flaw
    if found.main.upper < found.bar or (flaw and len(found.outcomes) >= _TOO_FEW_TO_GIVE_UP):
        return Remedy("improve_judge", flaw)
    largest = max(reversed(samples), key=lambda sample: len(sample.cases))
    size = len(largest.cases)
    # The other bars need labels too, so never ask for less than double.
    needed = max(2 * size, FIRST_SAMPLE)
    if found.outcomes and not flaw:
        tally = Tally.of(found.outcomes, 0, 1)
        planner = Planner(Method(), replace(found.look, number=found.look.number + 1).level)
        outcomes = planner.cases_needed(Population.like(tally, tally), Goal(found.bar))
        share = (outcomes or MOST_CASES) / len(found.outcomes)
        needed = max(needed, 10 * math.ceil(share * size / 10))
    if size < largest.out_of:
        return Remedy("extend_sample", needed=needed, available=largest.out_of)
    return Remedy("label_larger_run", needed=needed, available=largest.out_of)
