"""One criterion's cases as ranges of possible values, and the interval that they support."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from oloproof_core._util.arrays import Floats, Indices, Mask
from oloproof_core.stats.intervals import Interval, Method, Tally


class Estimate(NamedTuple):
    estimate: float | None
    """None where no case was scored."""
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Observations:
    """For each case: its value (NaN if missing), and the lowest and highest it could be."""

    cases: Indices
    values: Floats
    lows: Floats
    highs: Floats
    low: float
    high: float
    clusters: Indices | None = None
    repeats: int = 1
    """The usual number of tries at a case."""
    _intervals: dict[tuple[str, float], Interval] = field(default_factory=dict, init=False)

    def where(self, keep: Mask | Indices) -> Self:
        if keep.dtype == bool and keep.all():
            return self
        return replace(
            self,
            cases=self.cases[keep],
            values=self.values[keep],
            lows=self.lows[keep],
            highs=self.highs[keep],
            clusters=None if self.clusters is None else self.clusters[keep],
        )

    def over(self, cases: Indices) -> Self:
        """Spread over a sorted superset of its cases. Those it lacks could have any value."""
        if len(cases) == len(self.cases):
            return self
        known = np.searchsorted(cases, self.cases)
        values, lows, highs = (np.full(len(cases), fill) for fill in (np.nan, self.low, self.high))
        values[known], lows[known], highs[known] = self.values, self.lows, self.highs
        return replace(self, cases=cases, values=values, lows=lows, highs=highs)

    def minus(self, baseline: Self) -> Self:
        width = self.high - self.low
        return replace(
            self,
            values=self.values - baseline.values,
            lows=self.lows - baseline.highs,
            highs=self.highs - baseline.lows,
            low=-width,
            high=width,
            repeats=max(self.repeats, baseline.repeats),
        )

    @cached_property
    def known(self) -> Mask:
        return ~np.isnan(self.values)

    @cached_property
    def tallies(self) -> tuple[Tally, Tally]:
        """The independent units (cases, or clusters' means) at their lowest and their highest."""
        lows = self._tally(self.lows, self._units)
        settled = np.array_equal(self.lows, self.highs)
        return lows, lows if settled else self._tally(self.highs, self._units)

    @cached_property
    def mean(self) -> float | None:
        """The mean over known units, kept within what the missing ones allow."""
        lows, highs = self.tallies
        if lows is highs:
            return lows.mean
        if not self.known.any():
            return None
        units = None if self._units is None else self._units[self.known]
        return min(max(self._tally(self.values[self.known], units).mean, lows.mean), highs.mean)

    @cached_property
    def case_mean(self) -> float | None:
        return float(np.sort(self.values[self.known]).mean()) if self.known.any() else None

    def interval(self, method: Method, level: float) -> Interval:
        key = method.plugin.name, level
        if key not in self._intervals:
            self._intervals[key] = method.at_worst(*self.tallies, level)
        return self._intervals[key]

    @cached_property
    def _units(self) -> Indices | None:
        return None if self.clusters is None else np.unique(self.clusters, return_inverse=True)[1]

    def _tally(self, values: Floats, units: Indices | None) -> Tally:
        if units is not None:
            sizes = np.bincount(units)
            values = np.bincount(units, values)[sizes > 0] / sizes[sizes > 0]
        # Averaging can round a hair past the end of the scale.
        return Tally.of(np.clip(values, self.low, self.high), self.low, self.high)
