"""A pass rate by people, from a judge's verdicts on all cases and their labels on a few.

It is w a + (1 - w) b, where w is the judge's pass rate, and a and b are people's among the cases
that it passed and failed. The interval melds the three Clopper-Pearson distributions (Fay, Proschan
and Brittain, 2015). That has no general proof of coverage, so it never decides a release.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from oloproof_core._util.arrays import Floats, Indices
from oloproof_core.stats.observations import Estimate

# Multiples of these fill the unit cube evenly (powers of the root of x^4 = x + 1), so the three
# distributions are combined with no random draws.
_STEPS = 1.2207440846057595 ** -np.arange(1.0, 4.0)
_POINTS_IN_TAIL = 400
_MOST_POINTS = 2**20


class Share(NamedTuple):
    """So many out of so many."""

    passes: float
    size: int


def melded(judge: Share, where_passed: Share, where_failed: Share, level: float) -> Estimate:
    """People's pass rate. At least one of the two groups must have a label."""
    miss, groups = (1 - level) / 2, (where_passed, where_failed)
    for_judge, *for_people = _lattice(min(round(_POINTS_IN_TAIL / miss), _MOST_POINTS))
    weights = _bound(judge, for_judge, upper=False), _bound(judge, for_judge, upper=True)

    def end(upper: bool) -> float:
        a, b = (_bound(*one, upper=upper) for one in zip(groups, for_people, strict=True))
        # The rate rises with w where a is above b, and falls with it elsewhere.
        w = np.where((a > b) == upper, weights[1], weights[0])
        return float(np.quantile(b + w * (a - b), 1 - miss if upper else miss))

    overall = sum(group.passes for group in groups) / sum(group.size for group in groups)
    a, b = (group.passes / group.size if group.size else overall for group in groups)
    estimate = b + judge.passes / judge.size * (a - b)
    return Estimate(estimate, min(end(False), estimate), max(end(True), estimate))


@cache
def _lattice(size: int) -> list[Indices]:
    """For each distribution, an order in which to take its evenly spaced quantiles."""
    return [np.argsort(np.argsort(step * np.arange(size) % 1)) for step in _STEPS]


def _bound(share: Share, order: Indices, *, upper: bool) -> Floats:
    """Quantiles of the beta distribution behind a Clopper-Pearson bound."""
    a = math.ceil(share.passes - 1e-9) + 1 if upper else math.floor(share.passes + 1e-9)
    b = share.size + 1 - a
    if not a or not b:
        return np.full(len(order), float(upper))
    # On the log-odds scale the density is a smooth bell, whatever the counts.
    reach = 16 * math.sqrt(1 / a + 1 / b)
    odds = math.log(a / b) + np.linspace(-reach, reach, 2001)
    logs = -a * np.logaddexp(0, -odds) - b * np.logaddexp(0, odds)
    density = np.exp(logs - logs.max())
    below = np.cumsum(density) - density / 2
    chances = (np.arange(len(order)) + 0.5) * (density.sum() / len(order))
    return np.asarray(np.interp(chances, below, 1 / (1 + np.exp(-odds))))[order]
