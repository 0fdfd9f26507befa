"""How many cases would settle a rule, and how small a change today's cases can show.

No random draws: the interval method is asked about the sample that is just as unlucky as the
wanted power allows, which is the observed one tilted against the rule. Where a few verdicts
decide the outcome, every likely sample is tried as well.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from oloproof_core._util.arrays import Floats
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.intervals import Method, Tally

DEFAULT_POWER = 0.8
MOST_CASES = 10**9
_NORMAL = NormalDist()
# The sizes that are tried rise evenly on a log scale, half a percent apart.
_SIZES = 4096
_GUESSES = 8
_FEW_CASES = 200
_FEW_SAMPLES = 60


class Population(NamedTuple):
    """What a fresh sample would be drawn from: each unit at its lowest and at its highest."""

    lows: Tally
    highs: Tally

    @classmethod
    def like(cls, lows: Tally, highs: Tally) -> Self:
        """With few enough distinct values to plan quickly."""
        return cls(_coarse(lows), _coarse(highs))

    def moved(self, by: float, verdicts: bool) -> Self:
        """The nearest population whose mean is `by` away."""
        return type(self)(_moved(self.lows, by, verdicts), _moved(self.highs, by, verdicts))

    def can_reach(self, goal: Goal) -> bool:
        """Whether endless cases would meet the goal."""
        return goal.holds(self.lows.mean, self.highs.mean)


class Planner(NamedTuple):
    """Finds sample sizes by asking the interval method."""

    method: Method
    level: float
    power: float = DEFAULT_POWER

    def cases_needed(
        self, population: Population, goal: Goal, *more: tuple[Population, Goal]
    ) -> int | None:
        """The size of a fresh sample that meets every goal as often as wanted, if any does."""
        pilots = [(population, goal), *more]

        def chance(size: float) -> float:
            return 1 - sum(1 - self._chance(*pilot, size) for pilot in pilots)

        if not all(each.can_reach(its) for each, its in pilots):
            return None
        if (size := self._least_size(chance, population.lows.size)) is None:
            return None
        tally = population.lows
        countable = not more and len(tally.values) <= 3 and tally.mean == population.highs.mean
        if countable and size <= _FEW_CASES and len(_likely(tally, size)[0]) <= _FEW_SAMPLES:
            return self._on_a_step(tally, goal, size)
        return size

    def smallest_gap(
        self, at_gap: Callable[[float], tuple[Population, Goal] | None], size: float, widest: float
    ) -> float | None:
        """How far past the goal's edge the truth must be, for a sample of this size to show it."""

        def enough(gap: float) -> bool:
            pilot = at_gap(gap)
            return pilot is not None and self._chance(*pilot, size) >= self.power

        if not enough(widest):
            return None
        low, high = 0.0, widest
        for _ in range(20):
            middle = (low + high) / 2
            low, high = (low, middle) if enough(middle) else (middle, high)
        return high

    def _least_size(self, chance: Callable[[float], float], start: float) -> int | None:
        """In standard errors, the chance rises about evenly with the root of the size.

        So a line through the last two trials points near the answer. If it does not, halve.
        """
        step, wanted = math.log(MOST_CASES) / _SIZES, _NORMAL.inv_cdf(self.power)
        trials = [(0.0, _NORMAL.inv_cdf((1 - self.level) / 2))]
        low, high, guess = 0, _SIZES + 1, math.sqrt(start)
        while high - low > 1:
            rung = round(2 * math.log(guess) / step) if guess > 0 else (low + high) // 2
            rung = min(max(rung, low + 1), high - 1)
            found = chance(size := math.exp(rung * step))
            low, high = (low, rung) if found >= self.power else (rung, high)
            trials.append((math.sqrt(size), _NORMAL.inv_cdf(min(max(found, 1e-12), 1 - 1e-12))))
            (x0, y0), (x1, y1) = trials[-2:]
            points_somewhere = y0 != y1 and len(trials) <= _GUESSES
            guess = x1 + (wanted - y1) * (x1 - x0) / (y1 - y0) if points_somewhere else 0
        return math.ceil(math.exp(high * step)) if high <= _SIZES else None

    def _on_a_step(self, tally: Tally, goal: Goal, near: int) -> int:
        """With few verdicts, power jumps about with the size. Find one that is near enough."""
        reach, ample = 2 + near // 5, []
        sizes = range(max(1, near - reach), near + 2 * reach)
        for size in sorted(sizes, key=lambda size: (abs(size - near), -size)):
            chance = self._counted_chance(tally, goal, size)
            if self.power - 0.03 <= chance <= self.power + 0.07:
                return size
            if chance >= self.power:
                ample.append(size)
        return min(ample, default=near)

    def _counted_chance(self, tally: Tally, goal: Goal, size: int) -> float:
        def passes(counts: Floats) -> bool:
            sample = replace(tally, values=tally.values[counts > 0], counts=counts[counts > 0])
            return goal.holds(*self.method.interval(sample, self.level)[:2])

        samples, chances = _likely(tally, size)
        return float(chances @ [passes(counts) for counts in samples] / chances.sum())

    def _chance(self, population: Population, goal: Goal, size: float) -> float:
        luck, chance = _NORMAL.inv_cdf(self.power), 1.0
        for edge, tally, side in (
            (goal.low, population.lows, 1),
            (goal.high, population.highs, -1),
        ):
            if edge is not None:
                error = max(_spread(tally), 1e-12 * (tally.high - tally.low)) / math.sqrt(size)
                tilt = 1 - side * luck * (tally.values - tally.mean) / (error * size)
                counts = tally.counts * np.maximum(tilt, 1e-9)
                unlucky = replace(tally, counts=counts * size / counts.sum())
                lower, upper, _ = self.method.interval(unlucky, self.level)
                room = lower - edge if side == 1 else edge - upper
                chance -= 1 - _NORMAL.cdf(luck + room / error)
        return chance


def _likely(tally: Tally, size: int) -> tuple[Floats, Floats]:
    """The counts of all but the rarest samples of this size, and the chance of each."""
    free = len(tally.values) - 1
    first = np.indices((size + 1,) * free).reshape(free, (size + 1) ** free).T
    first = first[first.sum(axis=1) <= size]
    samples = np.column_stack([first, size - first.sum(axis=1)])
    log_factorials = np.log(np.arange(size + 1).clip(1)).cumsum()
    log_orders = log_factorials[size] - log_factorials[samples].sum(axis=1)
    chances = np.exp(log_orders + samples @ np.log(tally.counts / tally.size))
    return samples[chances > 5e-4].astype(float), chances[chances > 5e-4]


def _spread(tally: Tally) -> float:
    return math.sqrt((tally.values - tally.mean) ** 2 @ tally.counts / tally.size)


def _pooled(like: Tally, values: Floats, counts: Floats, bins: Floats) -> Tally:
    """Values that share a bin, merged at their mean."""
    values, counts, bins = values[counts > 0], counts[counts > 0], bins[counts > 0]
    index = np.unique(bins, return_inverse=True)[1]
    sizes = np.bincount(index, counts).astype(float)
    means = np.clip(np.bincount(index, values * counts) / sizes, like.low, like.high)
    return replace(like, values=means, counts=sizes)


def _coarse(tally: Tally) -> Tally:
    """The same shape in a few dozen values. Bins this narrow keep 99.5% of the variance."""
    if len(tally.values) <= 32:
        return tally
    bins = np.round((tally.values - tally.mean) * 4 / (_spread(tally) or 1))
    return _pooled(tally, tally.values, tally.counts, bins)


def _moved(tally: Tally, by: float, verdicts: bool) -> Tally:
    """The nearest population whose mean is `by` away. Verdicts flip; scores slide."""
    target = min(max(tally.mean + by, tally.low), tally.high)
    start, end = (tally.low, tally.high) if by > 0 else (tally.high, tally.low)
    values, counts = np.append(tally.values, end), np.append(tally.counts / tally.size, 0.0)
    if verdicts:
        at_start = values == start
        flipped = min(counts[at_start].sum(), by / (end - start))
        counts[at_start] -= flipped
        counts[-1] += flipped
    else:
        values = np.clip(values + by, tally.low, tally.high)
        values[-1] = end
    # Whatever the scale's end kept from moving is made up by more cases at that end.
    if (mean := float(values @ counts)) != end:
        share = min(max((target - mean) / (end - mean), 0.0), 1.0)
        counts *= 1 - share
        counts[-1] += share
    return _pooled(tally, values, counts, values)
