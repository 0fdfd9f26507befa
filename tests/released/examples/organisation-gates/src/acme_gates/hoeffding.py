"""Hoeffding's interval, whose width depends on the range and the sample size alone."""

import math

from oloproof_core import Interval, Tally, hookimpl


@hookimpl
def oloproof_interval(tally: Tally, level: float) -> Interval:
    margin = (tally.high - tally.low) * math.sqrt(math.log(2 / (1 - level)) / (2 * tally.size))
    lower, upper = max(tally.low, tally.mean - margin), min(tally.high, tally.mean + margin)
    return Interval(lower, upper, guaranteed=True)
