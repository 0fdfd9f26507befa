"""Bounds a quantile through the mean of `value <= t`, which any interval method can bound."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oloproof_core._util.arrays import Floats, Indices
from oloproof_core.stats.intervals import Interval, Method, Tally
from oloproof_core.stats.observations import Observations
from oloproof_core.stats.tries import Tries

_GUESSES = 8
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Distribution:
    """Tries from `low` to `high`. Each case weighs the same, or else each cluster does."""

    tries: Tries
    clusters: Indices | None
    low: float
    high: float

    def shares(self, t: float) -> tuple[Tally, Tally]:
        """Each unit's share of tries that are at most t, at its lowest and its highest."""
        if not self._is_plain:
            return self._at_most(t).tallies
        size, below = len(self.tries.values), int(np.searchsorted(self._ordered, t, "right"))
        lows, missing = _verdicts(below, size), size - len(self._ordered)
        return lows, _verdicts(below + missing, size) if missing else lows

    def quantile(self, q: float) -> float | None:
        """Of the known tries. Where a whole stretch of values would do, it is the middle."""
        if not len(ordered := self._ordered):
            return None
        if self.clusters is None and np.ptp(self.tries.scored[self.tries.scored > 0]) == 0:
            reached = np.arange(1, len(ordered) + 1) / len(ordered)
        else:
            weights = self._weights[np.argsort(self.tries.values)[: len(ordered)]]
            reached = np.cumsum(weights) / weights.sum()
        slack = 1e-6 / len(ordered)
        first, last = np.searchsorted(reached, [q - slack, q + slack]).clip(max=len(ordered) - 1)
        return float(ordered[first] + ordered[last]) / 2

    def interval(self, q: float, method: Method, level: float) -> Interval:
        """From the first value whose share could reach q to the first whose share surely does."""
        answers: list[Interval] = []

        def shortfall(end: int, t: float) -> float:
            answers.append(method.interval(self.shares(t)[end], level))
            return q - (answers[-1].upper if end else answers[-1].lower)

        lower = self.low
        if shortfall(1, self.low) > _ROUNDING:
            lower = self._first(q, lambda t: shortfall(1, t))
        upper = self._first(q, lambda t: shortfall(0, t))
        return Interval(lower, max(lower, upper), all(answer.guaranteed for answer in answers))

    def _first(self, q: float, shortfall: Callable[[float], float]) -> float:
        """The least value with no shortfall, or else the end of the scale.

        A shortfall is about the share of values still to pass, so it points near the answer.
        """
        ordered = self._ordered
        start, stop, rank, guesses = 0, len(ordered), int(q * len(ordered)), 0
        while start < stop:
            rank = min(max(rank, start), stop - 1) if guesses < _GUESSES else (start + stop) // 2
            gap = shortfall(value := float(ordered[rank]))
            last = int(np.searchsorted(ordered, value, "right")) - 1
            if gap > _ROUNDING:
                start = last + 1
            else:
                stop = int(np.searchsorted(ordered, value, "left"))
            rank, guesses = last + math.ceil(gap * len(ordered)), guesses + 1
        return float(ordered[start]) if start < len(ordered) else self.high

    @cached_property
    def _ordered(self) -> Floats:
        return np.sort(self.tries.values)[: int(self.tries.scored.sum())]

    @property
    def _is_plain(self) -> bool:
        """With one try a case and no clusters, a count says everything."""
        return self.clusters is None and len(self.tries.values) == len(self.tries.counts)

    @property
    def _weights(self) -> Floats:
        weights = 1 / np.maximum(self.tries.scored, 1)
        if self.clusters is not None:
            units = np.unique(self.clusters, return_inverse=True)[1]
            weights /= np.maximum(np.bincount(units, self.tries.scored > 0), 1)[units]
        return np.repeat(weights, self.tries.counts)

    def _at_most(self, t: float) -> Observations:
        tries = self.tries
        below = tries.fold(np.add, (tries.values <= t).astype(np.int32))
        lows = below / tries.counts
        highs = (below + tries.counts - tries.scored) / tries.counts
        return Observations(lows, lows, highs, 0, 1, self.clusters)


def _verdicts(ones: int, size: int) -> Tally:
    counts = np.array([size - ones, ones], float)
    return Tally(np.flatnonzero(counts).astype(float), counts[counts > 0], 0, 1)
