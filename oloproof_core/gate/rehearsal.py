"""How many tries a rule needs to catch a drop. It is asked about simulated runs, so any will do."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from oloproof_core._util.progress import PROGRESS
from oloproof_core.gate.context import Context
from oloproof_core.gate.evidence import Evidence
from oloproof_core.policy.rule import Rule
from oloproof_core.stats.reruns import Reruns, Shape
from oloproof_core.stats.together import shared_level

MOST_FALSE_ALARMS = 0.05
_TRIES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50)
_MOST_VALUES = 1_000_000
_MOST_RUNS = 300
_BATCH = 10


@dataclass(frozen=True)
class TriesNeeded:
    """The fewest tries a side that catch a drop, and seldom block an unchanged system."""

    drop: float
    spread: int | None
    """If every case loses a little."""
    broken: int | None
    """If a few cases lose everything."""
    most_tried: int
    too_noisy: bool
    """Whether some number of tries caught it, but blocked an unchanged system too often."""
    knows_noise: bool
    """Whether the pilot shows how much a case varies."""


def can_rehearse(context: Context, rule: Rule) -> bool:
    """A rule with a goal is planned from its interval."""
    evidence = context.evidence(rule)
    paired = evidence.sample.baseline is not None and evidence.scored > 0
    plain = evidence.statistic.is_mean_of_tries and rule.basis == "judge"
    return paired and plain and context.goal(rule) is None


def tries_needed(
    context: Context,
    rule: Rule,
    evidence: Evidence,
    *,
    drop: float,
    power: float,
    cases: int | None,
) -> TriesNeeded:
    """On the pilot's scored cases, or on so many like them."""
    if rule.shares_alpha:
        decisions = sum(other.id == rule.id for other in context.rules)
        evidence = replace(evidence, level=shared_level(evidence.level, decisions))
    pilot = evidence.tries()
    # A pilot of one run stands on both sides, and shows nothing of a rerun.
    reruns = Reruns(
        pilot.where(pilot.known), with_candidate=context.runs[0] is not context.runs[-1]
    )
    size, drop = cases or evidence.scored, min(drop, reruns.room)
    ladder = [tries for tries in _TRIES if tries == 1 or tries * size <= _MOST_VALUES]

    @cache
    def reaches(tries: int, shape: Shape | None) -> bool:
        """With a shape, whether it is caught often enough. Else, whether no change passes."""
        PROGRESS.info(f"Simulating {tries} tries a side")
        state, wanted = ("FAIL", power) if shape else ("PASS", 1 - MOST_FALSE_ALARMS)
        dice, hits = np.random.default_rng(tries), 0
        for runs in range(1, _MOST_RUNS + 1):
            sample = reruns.draw(dice, size, tries, drop if shape else 0, shape or "spread")
            sample = sample.turned() if evidence.turned else sample
            hits += context.ask(rule, evidence.on(sample)).state == state
            clear = abs(hits - wanted * runs) > 2.5 * math.sqrt(wanted * (1 - wanted) * runs)
            if clear and runs % _BATCH == 0:
                break
        return hits >= wanted * runs

    def fewest(shape: Shape) -> int | None:
        return next((k for k in ladder if reaches(k, shape) and reaches(k, None)), None)

    spread, broken = fewest("spread"), fewest("broken")
    too_noisy = not (spread or broken) and reaches(ladder[-1], "broken")
    return TriesNeeded(drop, spread, broken, ladder[-1], too_noisy, reruns.knows_noise)
