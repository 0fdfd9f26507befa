"""What an interval method is given and returns, and the core's check of its answer."""

from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oloproof_core import registry
from oloproof_core._util.arrays import Floats as Floats

DEFAULT_METHOD = "gaffke"
_FEW_VALUES = 16


@dataclass(frozen=True)
class Tally:
    """Independent observations known to lie in [low, high], pooled by value."""

    values: Floats
    """Distinct and ascending; never empty."""
    counts: Floats
    """Positive. Whole numbers, except where `plan` asks about an expected sample."""
    low: float
    high: float

    @classmethod
    def of(cls, observations: ArrayLike, low: float, high: float) -> "Tally":
        """Pool these observations."""
        values, counts = np.unique(np.asarray(observations, dtype=float), return_counts=True)
        return cls(values, counts.astype(float), low, high)

    @property
    def size(self) -> float:
        """The number of observations."""
        return float(self.counts.sum())

    @property
    def mean(self) -> float:
        """The mean of the observations."""
        return float(self.values @ self.counts) / self.size


class Interval(NamedTuple):
    """Bounds on a mean."""

    lower: float
    upper: float
    guaranteed: bool = False
    """The level holds for every distribution on the range and every sample size."""


class Method:
    """An installed interval method, whose answers are checked before anything relies on them."""

    def __init__(self, name: str = DEFAULT_METHOD) -> None:
        self.plugin = registry.load("interval", name)
        self._answers: dict[tuple[object, ...], Interval] = {}

    def interval(self, tally: Tally, level: float) -> Interval:
        """Ask the plugin, and refuse an answer that is no interval."""
        if len(tally.values) > _FEW_VALUES:
            return self._asked(tally, level)
        # Groups and pairs of systems often have the very same counts of verdicts.
        key = tally.values.tobytes(), tally.counts.tobytes(), tally.low, tally.high, level
        if key not in self._answers:
            self._answers[key] = self._asked(tally, level)
        return self._answers[key]

    def _asked(self, tally: Tally, level: float) -> Interval:
        lower, upper, guaranteed = self.plugin.call(
            "oloproof_interval", Interval, tally=tally, level=level
        )
        numeric = isinstance(lower, Real) and isinstance(upper, Real)
        if not (numeric and tally.low <= lower <= upper <= tally.high):
            raise self.plugin.fault(
                f"returned [{lower}, {upper}], which is no interval within "
                f"[{tally.low:g}, {tally.high:g}]"
            )
        return Interval(float(lower), float(upper), guaranteed is True)

    def at_worst(self, lows: Tally, highs: Tally, level: float) -> Interval:
        """The lower bound from each observation's lowest value, the upper from its highest."""
        below = self.interval(lows, level)
        above = below if highs is lows else self.interval(highs, level)
        return Interval(below.lower, above.upper, below.guaranteed and above.guaranteed)


class Noiseless(Method):
    """Leaves chance out, so that an interval spans only what missing values could be."""

    def __init__(self) -> None:
        pass

    def interval(self, tally: Tally, level: float) -> Interval:
        return Interval(tally.mean, tally.mean, guaranteed=True)


NOISELESS = Noiseless()
