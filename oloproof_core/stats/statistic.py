"""The seam for statistics: each turns a sample's tries into bounded values for an interval method.

Rules, guards, advice and reports know only `Statistic`. A new one is a subclass.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

from oloproof_core._util.arrays import Floats, Mask
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.intervals import Interval, Method
from oloproof_core.stats.observations import Estimate, Observations
from oloproof_core.stats.sample_size import Population
from oloproof_core.stats.tries import Ranges, Sample, Tries


class Total(NamedTuple):
    """The change in the sum over cases, which a figure about the typical case can hide."""

    change: float
    lacking: int
    """The cases in which the candidate lacks a larger share of its tries than the baseline."""


@dataclass(frozen=True, eq=False)
class Statistic(ABC):
    """A figure about a sample: of the candidate, or of its change if there is a baseline."""

    is_mean_of_tries: ClassVar[bool] = False
    """Whether the figure is the tries' plain mean, so that a rule may as well count them."""

    sample: Sample
    _intervals: dict[tuple[Method, float], Interval] = field(default_factory=dict, init=False)

    @property
    @abstractmethod
    def estimate(self) -> float | None:
        """The figure on the known cases, if there are any."""

    @property
    @abstractmethod
    def scale(self) -> tuple[float, float]:
        """The lowest and highest that the figure can be."""

    @abstractmethod
    def _interval(self, method: Method, level: float) -> Interval: ...

    @property
    def known(self) -> Mask:
        """The cases that have a value on every side."""
        return self.sample.known

    @property
    def sensitivity(self) -> float:
        """The most that the figure rises when the tries' mean rises by 1; negative if it falls."""
        return 1

    @property
    def total(self) -> Total | None:
        """What a rule that passes on this figure must pass on as well, if anything."""
        return None

    def case_values(self, tries: Tries) -> Floats:
        """The value to show for each case of one side; NaN if it has none."""
        return tries.mean(tries.values, 0, 0).values

    def pilot(self, goal: Goal, truth: float) -> tuple[Population, Goal] | None:
        """For planning: bounded values like today's if the figure were `truth`, and a goal for
        their mean that is met when this one is. None if there is no such single mean."""
        return None

    def interval(self, method: Method, level: float) -> Interval:
        """Bounds on the figure, with missing tries at their worst."""
        if (method, level) not in self._intervals:
            self._intervals[method, level] = self._interval(method, level)
        return self._intervals[method, level]

    def bounded(self, method: Method, level: float) -> Estimate:
        """The estimate with its bounds."""
        return Estimate(self.estimate, *self.interval(method, level)[:2])

    def on(self, sample: Sample) -> Self:
        """The same statistic of another sample."""
        return self if sample is self.sample else replace(self, sample=sample)

    def is_same(self, other: "Statistic") -> bool:
        """Whether it is the same figure of the same sample, so that the two can share work."""
        return type(other) is type(self) and all(
            getattr(self, each.name) == getattr(other, each.name)
            for each in fields(self)
            if each.init
        )

    def unclustered(self) -> Self:
        """With each case counted by itself."""
        if self.sample.clusters is None:
            return self
        return self.on(replace(self.sample, clusters=None))


@dataclass(frozen=True, eq=False)
class Mean(Statistic):
    """The mean over cases, or clusters, of each case's mean over its tries."""

    is_mean_of_tries = True

    def ranges(self, tries: Tries) -> Ranges:
        """Each case's bounded value on one side."""
        return tries.mean(tries.values, self.sample.low, self.sample.high)

    @cached_property
    def observations(self) -> Observations:
        """The candidate's values, less the baseline's if there is one."""
        sample, after = self.sample, self.ranges(self.sample.candidate)
        if sample.baseline is None:
            return Observations(*after, sample.low, sample.high, sample.clusters)
        before, width = self.ranges(sample.baseline), sample.high - sample.low
        lows = highs = change = after.values - before.values
        if after.lows is not after.highs or before.lows is not before.highs:
            lows, highs = after.lows - before.highs, after.highs - before.lows
        return Observations(change, lows, highs, -width, width, sample.clusters)

    @property
    def estimate(self) -> float | None:
        return self.observations.mean

    def case_values(self, tries: Tries) -> Floats:
        return self.ranges(tries).values

    @property
    def known(self) -> Mask:
        return self.observations.known

    @property
    def scale(self) -> tuple[float, float]:
        return self.observations.low, self.observations.high

    def pilot(self, goal: Goal, truth: float) -> tuple[Population, Goal] | None:
        today, mean = self._population, self.estimate
        if mean is None or truth == mean:
            return today, goal
        verdicts = self.sample.verdicts and len(today.lows.values) <= 3
        return today.moved((truth - mean) * self.known.mean(), verdicts), goal

    @cached_property
    def _population(self) -> Population:
        return Population.like(*self.observations.tallies)

    def _interval(self, method: Method, level: float) -> Interval:
        return method.at_worst(*self.observations.tallies, level)
