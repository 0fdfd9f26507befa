"""A betting interval: guaranteed however often a team adds cases and looks again.

To test a mean m, a gambler stakes a fixed share of their wealth on each value, which pays
value / m. If m is the true mean the game is fair, and by Ville's inequality the chance that the
wealth ever reaches 1 / miss is at most miss. The same holds for a purse divided in advance among
gamblers with different stakes. The lower bound is the m at which the purse just gets there.
"""

import math

import numpy as np

from oloproof_core import Interval, Tally, hookimpl
from oloproof_core.kit import Floats

from ._newton import positive_root
from ._two_sided import guaranteed_interval

# The guarantee needs these to depend on neither the data nor their number. Large stakes suit
# tens to thousands of cases and get most of the purse; the smallest suit a billion.
_STAKES = 0.98 * 0.7 ** np.arange(32)
_LOG_SHARES = np.log(_STAKES / _STAKES.sum())


@hookimpl
def oloproof_interval(tally: Tally, level: float) -> Interval:
    return guaranteed_interval(_lower_bound, tally, level)


def _lower_bound(values: Floats, counts: Floats, miss: float) -> float:
    log_goal = -math.log(miss)

    def shortfall(mean: float) -> tuple[float, float]:
        gains = np.multiply.outer(_STAKES, (values - mean) / mean)
        log_wealths = _LOG_SHARES + np.log1p(gains) @ counts
        log_richest = float(log_wealths.max())
        wealths = np.exp(log_wealths - log_richest)
        purse = float(wealths.sum())
        slopes = _STAKES * (1 / (1 + gains) @ (counts * values)) / mean
        return log_goal - log_richest - math.log(purse), float(wealths @ slopes) / purse

    size = float(counts.sum())
    observed = float(counts @ values) / size
    squares = float(counts @ (values - observed) ** 2)
    margin = (math.sqrt(2 * log_goal * squares) + log_goal * observed) / size
    return positive_root(shortfall, observed / (1 + margin / observed), tolerance=1e-5)
