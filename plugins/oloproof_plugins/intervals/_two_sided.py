"""Turns a lower bound for values in [0, 1] into an interval for any tally."""

from collections.abc import Callable

import numpy as np

from oloproof_core import Interval, Tally
from oloproof_core.kit import Floats

LowerBound = Callable[[Floats, Floats, float], float]
"""Takes values ascending to 1, their counts and the chance of a miss that is allowed."""

_CELLS = 1024
# Spent on rounding error, so that a bound that lies exactly on a threshold never clears it.
_RESERVE = 1e-8


def guaranteed_interval(lower_bound: LowerBound, tally: Tally, level: float) -> Interval:
    miss = (1 - level) / 2 * (1 - _RESERVE)

    def distance_from_end(distances: Floats, counts: Floats) -> float:
        farthest = float(distances[-1])
        if farthest <= 0:
            return 0.0
        return farthest * lower_bound(*_thinned(distances / farthest, counts), miss)

    lower = tally.low + distance_from_end(tally.values - tally.low, tally.counts)
    upper = tally.high - distance_from_end(tally.high - tally.values[::-1], tally.counts[::-1])
    lower = min(lower, tally.high)
    return Interval(lower, max(lower, upper), guaranteed=True)


def _thinned(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Keep a few thousand values at most, and share the others between their kept neighbours.

    That keeps the mean and adds only a trace of spread. Values are kept at even steps of both
    size and rank, so that an outlier does not blur the rest.
    """
    if len(values) <= 2 * _CELLS:
        return values, counts
    by_size = np.searchsorted(values, np.linspace(values[0], 1, _CELLS)[1:])
    by_rank = np.linspace(0, len(values) - 1, _CELLS // 4).astype(int)
    kept = np.unique(np.concatenate([by_size - 1, by_size, by_rank]).clip(0))
    knots = values[kept]
    cell_counts = np.add.reduceat(counts, kept)
    excess = np.add.reduceat(counts * values, kept) - cell_counts * knots
    gaps = np.maximum(np.diff(knots), np.finfo(float).tiny)
    moved_up = np.clip(excess[:-1], 0, cell_counts[:-1] * gaps) / gaps
    cell_counts[:-1] -= moved_up
    cell_counts[1:] += moved_up
    return knots, cell_counts
