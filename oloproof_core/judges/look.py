"""One look at a sample: its share of the allowed error, and what it finds."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from oloproof_core.judges.events import Bars
from oloproof_core.judges.history import Label
from oloproof_core.report.judge_results import Figure, Measurement
from oloproof_core.stats.intervals import Method, Tally
from oloproof_core.stats.observations import Estimate
from oloproof_core.wording.figures import Units

_LEAST_ALPHA = 1e-9


class Judged(NamedTuple):
    judge: float
    label: Label


class Finding(NamedTuple):
    measurement: Measurement
    main: Figure
    """Agreement or concordance: the mean of `outcomes`."""
    outcomes: list[float]
    flaw: str | None = None
    """A fault that more labels would only confirm."""


@dataclass(frozen=True)
class Look:
    bars: Bars
    number: int

    @property
    def alpha(self) -> float:
        """One-sided. Halving it at each look keeps all looks together within the policy's."""
        return max(math.ldexp(1 - self.bars.confidence_level, -self.number), _LEAST_ALPHA)

    @property
    def level(self) -> float:
        return 1 - 2 * self.alpha

    def share(self, outcomes: list[float], bar: float) -> Figure:
        """The mean of outcomes from 0 to 1."""
        if not outcomes:
            return figure(Estimate(None, 0.0, 1.0), bar)
        tally = Tally.of(outcomes, 0, 1)
        lower, upper, _ = Method().interval(tally, self.level)
        return figure(Estimate(tally.mean, lower, upper), bar)


def figure(shown: Estimate, bar: float | None, *, change: bool = False) -> Figure:
    text = Units(rate=True, change=change).interval(shown, [bar, bar and -bar])
    return Figure(estimate=shown.estimate, lower=shown.lower, upper=shown.upper, text=text)
