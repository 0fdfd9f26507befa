"""Student's t interval: approximate, for comparison with other tools."""

import math

from scipy.special import stdtrit

from oloproof_core import Interval, Tally, hookimpl


@hookimpl
def oloproof_interval(tally: Tally, level: float) -> Interval:
    size = tally.size
    if size < 2:
        return Interval(tally.low, tally.high)
    # Rounding can put the mean of constant values beside them, and so off the range.
    mean = min(max(tally.mean, float(tally.values[0])), float(tally.values[-1]))
    variance = float(tally.counts @ (tally.values - mean) ** 2) / (size - 1)
    margin = -float(stdtrit(size - 1, (1 - level) / 2)) * math.sqrt(variance / size)
    return Interval(max(tally.low, mean - margin), min(tally.high, mean + margin))
