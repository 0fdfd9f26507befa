"""The check of an interval method: edge cases, order and coverage."""

import math
from itertools import pairwise, product

import numpy as np

from oloproof_core.stats.intervals import Method, Tally
from oloproof_core.testing.verdicts import checking, require

_LEVELS = (0.5, 0.95, 0.999999)
_EDGE_CASES = {
    "one value": Tally.of([0.4], 0, 1),
    "all at the bottom": Tally.of([0] * 30, 0, 1),
    "all at the top": Tally.of([1] * 30, 0, 1),
    "no change at all": Tally.of([0] * 30, -1, 1),
    "both ends": Tally.of([-4, 4, 4], -4, 4),
    "a scale of 1 to 10": Tally.of(np.linspace(1, 10, 200), 1, 10),
    "a billion cases": Tally(np.array([0.0, 1.0]), np.array([3e8, 7e8]), 0, 1),
    "fractional counts": Tally(np.array([-1.0, 0.0, 1.0]), np.array([0.3, 40.5, 2.2]), -1, 1),
}
# Rare large changes beside a common small one are what approximate methods miss.
_VALUE_PAIRS = ((-1.0, 1.0), (0.05, -1.0), (-0.05, 1.0))
_SIZES = (3, 15, 60)
_CHANCES = np.linspace(0.005, 0.995, 199)


def check_interval(name: str, *, approximate: bool = False) -> None:
    """Check an interval method. An approximate one is spared coverage, and must admit to that."""
    with checking("interval", name):
        method = Method(name)
        for case, tally in _EDGE_CASES.items():
            _check_order(method, case, tally)
        if approximate:
            claims = (method.interval(tally, 0.95).guaranteed for tally in _EDGE_CASES.values())
            require(not any(claims), "it is approximate, and yet claims a guarantee.")
        else:
            for values, size, level in product(_VALUE_PAIRS, _SIZES, (0.95, 0.8)):
                _check_coverage(method, values, size, level)


def _check_order(method: Method, case: str, tally: Tally) -> None:
    slack = 1e-9 * (tally.high - tally.low)
    intervals = [method.interval(tally, level) for level in _LEVELS]
    # A new Method remembers no earlier answer.
    again = Method(method.plugin.name).interval(tally, _LEVELS[0])
    require(intervals[0] == again, f"{case}: two calls disagree.")
    require(
        intervals[1].lower - slack <= tally.mean <= intervals[1].upper + slack,
        f"{case}: the interval leaves out the sample's own mean.",
    )
    for narrow, wide in pairwise(intervals):
        require(
            wide.lower - slack <= narrow.lower and narrow.upper <= wide.upper + slack,
            f"{case}: a higher level gives a narrower interval.",
        )


def _check_coverage(method: Method, values: tuple[float, float], size: int, level: float) -> None:
    """Exact, not simulated: every sample of two values, weighted by its binomial probability."""
    first, second = values
    seconds = np.arange(size + 1)
    samples = (Tally.of([first] * (size - k) + [second] * k, -1, 1) for k in range(size + 1))
    lower, upper = np.array([method.interval(tally, level)[:2] for tally in samples]).T
    ways = np.array([math.comb(size, k) for k in range(size + 1)], dtype=float)
    for chance in _CHANCES:
        mean = first + chance * (second - first)
        weights = ways * chance**seconds * (1 - chance) ** (size - seconds)
        missed = max(weights[lower > mean + 1e-9].sum(), weights[upper < mean - 1e-9].sum())
        require(
            missed <= (1 - level) / 2 + 1e-6,
            f"coverage fails. With {size} values that are {second:g} with chance {chance:.3g} and "
            f"otherwise {first:g}, one end of its {level:.0%} interval misses the mean "
            f"{missed:.1%} of the time, and may miss {(1 - level) / 2:.1%}.",
        )
