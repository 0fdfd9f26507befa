"""What a rule may ask about its metric."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import polars as pl

from oloproof_core.policy.patterns import matched, matching
from oloproof_core.scores.run import Criterion
from oloproof_core.stats.intervals import Interval, Method
from oloproof_core.stats.observations import Estimate, Observations


class Failures(NamedTuple):
    observed: int
    """Cases with a failed try."""
    possible: int
    """Those, and the cases with a try that was not scored."""


class Leniency(NamedTuple):
    """How far a judge was measured to read above people, and below them."""

    above: float = 0.0
    below: float = 0.0

    @classmethod
    def worst(cls, measured: Iterable["Leniency"]) -> Self:
        return cls(*map(max, zip(cls(), cls(), *measured, strict=True)))


@dataclass(frozen=True, eq=False)
class Evidence:
    """A metric's cases, with repeats and clusters counted once and missing cases at their worst.

    A rule that compares sees changes, turned so that higher is better. Any other sees the
    candidate's own values. There is no way to ask for an interval that leaves missing cases out.
    """

    criterion: Criterion
    level: float
    """The policy's confidence level."""
    _observations: Observations
    _all_ids: pl.Series
    _method: Method
    _turned: bool
    _plain_mean: bool = False
    _extreme: int | None = None
    """Puts missing cases into the estimate too: 0 at their lowest, 1 at their highest."""
    _leniency: Leniency = Leniency()  # noqa: RUF009
    _asked: list[Interval] = field(default_factory=list)

    @property
    def case_ids(self) -> list[str]:
        return self._ids.to_list()

    @property
    def scored(self) -> int:
        """Cases with a value; in both runs, for a rule that compares."""
        return int(self._observations.known.sum())

    @property
    def missing(self) -> int:
        return len(self._observations.cases) - self.scored

    @property
    def guaranteed(self) -> bool:
        """Whether every interval asked for so far, of a slice too, holds its level."""
        return all(interval.guaranteed for interval in self._asked)

    def interval(self, level: float | None = None) -> Estimate:
        """The mean with its bounds, by the policy's method."""
        seen = self._observations
        if self._plain_mean:
            mean, lower, upper = seen.case_mean, float(seen.lows.mean()), float(seen.highs.mean())
        else:
            self._asked.append(seen.interval(self._method, level or self.level))
            mean, (lower, upper, _) = seen.mean, self._asked[-1]
        if self._extreme is not None:
            mean = seen.tallies[self._extreme].mean
        lower, upper = lower - self._leniency.above, upper + self._leniency.below
        if self._turned:
            return Estimate(None if mean is None else 0.0 - mean, 0.0 - upper, 0.0 - lower)
        return Estimate(mean, lower, upper)

    def failures(self) -> Failures:
        """For a pass/fail metric, in a rule that does not compare."""
        seen = self._observations
        overlooked = math.ceil(round(self._leniency.above * len(seen.cases), 6))
        return Failures(int((seen.highs < 1).sum()), int((seen.lows < 1).sum()) + overlooked)

    def slice(self, pattern: str) -> Self:
        """The cases in whose ids this regular expression is found."""
        return replace(self, _observations=self._observations.where(matching(self._ids, pattern)))

    def split(self, pattern: str) -> dict[str, Self]:
        """A slice for each text that the pattern's first group takes. Other ids go under ''."""
        groups = matched(self._ids, pattern).fill_null("")
        members = groups.rename("name").to_frame().with_row_index().group_by("name").agg("index")
        return {
            name: replace(self, _observations=self._observations.where(rows.to_numpy()))
            for name, rows in zip(*members.sort("name").get_columns(), strict=True)
        }

    @property
    def _ids(self) -> pl.Series:
        return self._all_ids.gather(self._observations.cases)
