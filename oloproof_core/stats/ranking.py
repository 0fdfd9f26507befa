"""Which of several systems are shown to be ahead of which, on the same cases."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from oloproof_core._util.arrays import Floats
from oloproof_core.stats.intervals import DEFAULT_METHOD, Method
from oloproof_core.stats.statistic import Mean, Statistic
from oloproof_core.stats.together import shared_level
from oloproof_core.stats.tries import Sample


def against(baseline: Sample, candidate: Sample) -> Sample:
    """Two systems' samples of the same cases as one comparison."""
    return replace(candidate, baseline=baseline.candidate)


class Contest:
    """Systems, by their position in `samples`, compared pair by pair.

    Only the comparisons with the true best can wrongly drop it, or wrongly put another within a
    margin of it. So each pair's level allows for one claim fewer than there are systems.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        statistic: Callable[[Sample], Statistic],
        method: Method,
        level: float,
        *,
        lower_is_better: bool = False,
    ) -> None:
        self._samples, self._statistic, self._method = samples, statistic, method
        self._turned = lower_is_better
        self.level = shared_level(level, len(samples) - 1)
        self.own = [statistic(sample) for sample in samples]
        sign = 1 if lower_is_better else -1
        places = [math.inf if own.estimate is None else sign * own.estimate for own in self.own]
        self.order = sorted(range(len(samples)), key=places.__getitem__)
        """The best estimate first."""
        plain = method.plugin.name == DEFAULT_METHOD and self.own[0].is_mean_of_tries
        self._units = [self._worst_and_best(sample) for sample in samples] if plain else None

    def change(self, rival: int, system: int) -> Statistic:
        """The change from the rival to the system."""
        return self._statistic(against(self._samples[rival], self._samples[system]))

    def ahead(self, system: int, rival: int, margin: float = 0.0) -> bool:
        """Whether the system is shown to be better than the rival, or worse by under a margin."""
        if self._units:
            gains = self._units[system][0] - self._units[rival][1]
            width = self._samples[0].high - self._samples[0].low
            if (certain := _foregone(gains / width, margin / width, self.level)) is not None:
                return certain
        lower, upper, _ = self.change(rival, system).interval(self._method, self.level)
        return (-upper if self._turned else lower) > -margin

    def beaten_by(self, system: int) -> list[int]:
        """The rivals that are shown to be better."""
        return [rival for rival in self.order if rival != system and self.ahead(rival, system)]

    def holds_at_worst(self, system: int) -> bool:
        """Whether no rival would be ahead even if the system's missing tries all went badly."""
        sample = self._samples[system]
        if sample.complete.all():
            return True
        worst = sample.extremes()[self._turned]
        bounds = (
            self._statistic(against(self._samples[rival], worst)).interval(self._method, self.level)
            for rival in self.order
            if rival != system
        )
        return all(lower <= 0 if self._turned else upper >= 0 for lower, upper, _ in bounds)

    def within(self, system: int, margin: float) -> bool:
        """Whether the system is shown to be within the margin of every rival."""
        return all(self.ahead(system, rival, margin) for rival in self.order if rival != system)

    def _worst_and_best(self, sample: Sample) -> tuple[Floats, Floats]:
        """Of each independent unit, turned so that higher is better."""
        _, lows, highs = Mean(sample).ranges(sample.candidate)
        if sample.clusters is not None:
            _, units, sizes = np.unique(sample.clusters, return_inverse=True, return_counts=True)
            lows, highs = np.bincount(units, lows) / sizes, np.bincount(units, highs) / sizes
        return (-highs, -lows) if self._turned else (lows, highs)


def _foregone(gains: Floats, margin: float, level: float) -> bool | None:
    """Whether the default method's lower bound on gains in [-1, 1] is above minus the margin.

    None unless the answer is plain without the interval, which takes a hundred times as long.
    """
    excess, miss = gains + margin, (1 - level) / 2
    total, squares = float(excess.sum()), float(excess @ excess)
    if total <= 0:
        return False
    # Well short of what even a normal approximation asks for. An error here would claim less.
    if not margin and total < 0.75 * -NormalDist().inv_cdf(miss) * math.sqrt(squares):
        return False
    # Chernoff's bound on the very tail that the method inverts, with its one extra gain of -1.
    stake = min(total / squares, 0.5)
    log_tail = -float(np.log1p(stake * excess).sum()) - math.log1p(stake * (margin - 1))
    return True if log_tail < math.log(miss / 1.01) else None
