"""Bounded values for each case, pooled into the tallies that an interval method reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oloproof_core._util.arrays import Floats, Indices, Mask
from oloproof_core.stats.intervals import Tally


class Estimate(NamedTuple):
    """A figure with the bounds of its interval."""

    estimate: float | None
    """None where no case was scored."""
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Observations:
    """For each case: a bounded value (NaN if missing), and the lowest and highest it could be."""

    values: Floats
    lows: Floats
    highs: Floats
    low: float
    high: float
    clusters: Indices | None = None

    @cached_property
    def known(self) -> Mask:
        """The cases that have a value."""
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
    def _units(self) -> Indices | None:
        return None if self.clusters is None else np.unique(self.clusters, return_inverse=True)[1]

    def _tally(self, values: Floats, units: Indices | None) -> Tally:
        if units is not None:
            sizes = np.bincount(units)
            values = np.bincount(units, values)[sizes > 0] / sizes[sizes > 0]
        # Averaging can round a hair past the end of the scale.
        return Tally.of(np.clip(values, self.low, self.high), self.low, self.high)
