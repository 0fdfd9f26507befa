"""A quantile of one run, the change in a quantile, and the typical change of an amount."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oloproof_core._util.arrays import Floats
from oloproof_core.errors import OloproofError
from oloproof_core.stats.distribution import Distribution
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.intervals import Interval, Method
from oloproof_core.stats.sample_size import Population
from oloproof_core.stats.statistic import Statistic, Total
from oloproof_core.stats.together import shared_level
from oloproof_core.stats.tries import Tries

MAX_PAIRS = 100_000_000


def relative_change(after: Floats | float, before: Floats | float) -> Floats:
    """`after / before - 1`, where nothing over nothing is no change."""
    with np.errstate(all="ignore"):
        return np.where(after == before, 0.0, np.divide(after, before) - 1)


@dataclass(frozen=True, eq=False)
class Quantile(Statistic):
    """The value that a share `q` of the candidate's tries do not exceed."""

    q: float

    @cached_property
    def distribution(self) -> Distribution:
        """The values that the quantile is taken of."""
        sample = self.sample
        return Distribution(sample.candidate, sample.clusters, sample.low, sample.high)

    @cached_property
    def estimate(self) -> float | None:
        return self.distribution.quantile(self.q)

    @property
    def scale(self) -> tuple[float, float]:
        return self.distribution.low, self.distribution.high

    def pilot(self, goal: Goal, truth: float) -> tuple[Population, Goal] | None:
        # Moving every value to make `truth` true is the same as moving the goal the other way.
        targets = [
            (Population.like(*self.distribution.shares(self._moved(end, truth))), share)
            for end, share in ((goal.low, Goal(high=self.q)), (goal.high, Goal(low=self.q)))
            if end is not None
        ]
        return min(targets, key=lambda found: abs(found[0].lows.mean - self.q), default=None)

    def _moved(self, end: float, truth: float) -> float:
        (low, high), estimate = self.scale, self.estimate or 0.0
        if truth == estimate:
            return end
        if math.isfinite(high) or truth <= low:
            return end + estimate - truth
        return low + (end - low) * (estimate - low) / (truth - low)

    def _interval(self, method: Method, level: float) -> Interval:
        return self.distribution.interval(self.q, method, level)


@dataclass(frozen=True, eq=False)
class TypicalChange(Quantile):
    """The median of candidate over baseline, less 1, over each case's pairs of tries."""

    q: float = 0.5

    @cached_property
    def distribution(self) -> Distribution:
        before, after = self.sample.sides
        counts = before.counts.astype(np.int64) * after.counts
        if (total := int(counts.sum())) > MAX_PAIRS:
            raise OloproofError(
                f"an amount has more than the limit of {MAX_PAIRS:,} pairs of a baseline try and "
                "a candidate try. Give fewer tries."
            )
        firsts, seconds = before.values, after.values
        if total > len(counts):
            case = np.repeat(np.arange(len(counts)), counts)
            within = np.arange(total) - (np.cumsum(counts) - counts)[case]
            row, column = np.divmod(within, after.counts[case])
            firsts, seconds = (
                firsts[before.starts[case] + row],
                seconds[after.starts[case] + column],
            )
        changes = Tries.of(relative_change(seconds, firsts), counts)
        return Distribution(changes, self.sample.clusters, -1, math.inf)

    @cached_property
    def total(self) -> Total:
        sides = self.sample.sides
        before, after = (self.case_values(side)[self.known].sum() for side in sides)
        had, has = (side.scored / side.counts for side in sides)
        return Total(float(relative_change(after, before)), int((has < had).sum()))


@dataclass(frozen=True, eq=False)
class QuantileChange(Statistic):
    """The candidate's quantile against the baseline's: a ratio for an amount, else a difference."""

    q: float

    @cached_property
    def estimate(self) -> float | None:
        paired = self.on(self.sample.where(self.known)) if self.known.any() else self
        before, after = (side.quantile(self.q) for side in paired._sides)
        return None if before is None or after is None else self._change(after, before)

    @property
    def scale(self) -> tuple[float, float]:
        low, high = self.sample.low, self.sample.high
        return self._change(low, high), self._change(high, low)

    def _interval(self, method: Method, level: float) -> Interval:
        before, after = (
            side.interval(self.q, method, shared_level(level, 2)) for side in self._sides
        )
        return Interval(
            self._change(after.lower, before.upper),
            self._change(after.upper, before.lower),
            before.guaranteed and after.guaranteed,
        )

    def _change(self, after: float, before: float) -> float:
        unbounded = math.isinf(self.sample.high)
        return float(relative_change(after, before)) if unbounded else after - before

    @cached_property
    def _sides(self) -> list[Distribution]:
        sample = self.sample
        return [
            Distribution(side, sample.clusters, sample.low, sample.high) for side in sample.sides
        ]
