"""What a rule may ask about its metric."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices, Mask
from oloproof_core.policy.direction import required_direction
from oloproof_core.policy.patterns import matched, matching
from oloproof_core.scores.run import Criterion
from oloproof_core.stats.intervals import NOISELESS, Method
from oloproof_core.stats.observations import Estimate
from oloproof_core.stats.statistic import Statistic
from oloproof_core.stats.tries import Sample


class Failures(NamedTuple):
    """How many cases have the bad outcome."""

    observed: int
    """Cases with a failed try."""
    possible: int
    """Those, and the cases with a try that was not scored."""


class NoGuarantee(BaseException):
    """A rule asked for an interval that may not decide. No `except Exception` can swallow this."""


class Doubt(NamedTuple):
    """How a guard distrusts the evidence when it asks a rule again."""

    reads_high: float = 0.0
    """The values may be this much too high."""
    reads_low: float = 0.0
    shrunk_by: float = 1.0
    """A change may have been multiplied by this, so the true one is larger."""
    plain_mean: bool = False
    """Count each case by itself, and leave chance out."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """A metric's cases, with repeats and clusters counted once and missing cases at their worst.

    A rule that compares sees changes, turned so that higher is better. Any other sees the
    candidate's own values. There is no way to ask for an interval that leaves missing cases out.
    """

    criterion: Criterion
    level: float
    """The policy's confidence level."""
    statistic: Statistic
    all_ids: pl.Series
    """The ids that `sample.cases` index."""
    method: Method
    turned: bool
    """Whether the rule compares and lower is better."""
    needs_guarantee: bool = False
    doubt: Doubt = Doubt()  # noqa: RUF009

    @property
    def sample(self) -> Sample:
        """Each case's tries as arrays, never turned."""
        return self.statistic.sample

    @property
    def case_ids(self) -> list[str]:
        """The rule's cases, in order."""
        return self._ids.to_list()

    @property
    def scored(self) -> int:
        """Cases with a value; in both runs, for a rule that compares."""
        return int(self.sample.known.sum())

    @property
    def missing(self) -> int:
        """The other cases."""
        return len(self.sample.cases) - self.scored

    def values(self) -> pl.DataFrame:
        """`case_id`, `candidate` and, in a comparison, `baseline`. They are never turned."""
        sides = {"baseline": self.sample.baseline, "candidate": self.sample.candidate}
        values = {role: self.statistic.case_values(side) for role, side in sides.items() if side}
        return pl.DataFrame({"case_id": self._ids, **values}, nan_to_null=True)

    def interval(self, level: float | None = None) -> Estimate:
        """The estimate with its bounds, by the policy's method."""
        statistic, method, doubt = self.statistic, self.method, self.doubt
        if doubt.plain_mean:
            statistic, method = statistic.unclustered(), NOISELESS
        lower, upper, guaranteed = statistic.interval(method, level or self.level)
        if self.needs_guarantee and not guaranteed:
            raise NoGuarantee
        lower = (lower - doubt.reads_high) / doubt.shrunk_by
        upper = (upper + doubt.reads_low) / doubt.shrunk_by
        mean = None if statistic.estimate is None else statistic.estimate / doubt.shrunk_by
        if self.turned:
            return Estimate(None if mean is None else 0.0 - mean, 0.0 - upper, 0.0 - lower)
        return Estimate(mean, lower, upper)

    def failures(self) -> Failures:
        """For a pass/fail metric, in a rule that does not compare.

        A failure is the bad outcome, which is `true` where lower is better.
        """
        tries, lower = self.sample.candidate, required_direction(self.criterion) == "lower"
        failed = tries.fold(np.logical_or, tries.values == lower)
        unsure = failed | (tries.scored < tries.counts)
        lenience = self.doubt.reads_low if lower else self.doubt.reads_high
        overlooked = math.ceil(round(lenience * len(failed), 6))
        return Failures(int(failed.sum()), int(unsure.sum()) + overlooked)

    def slice(self, pattern: str) -> Self:
        """The cases in whose ids this regular expression is found."""
        return self._where(matching(self._ids, pattern))

    def split(self, pattern: str) -> dict[str, Self]:
        """A slice for each text that the pattern's first group takes. Other ids go under ''."""
        groups = matched(self._ids, pattern).fill_null("")
        members = groups.rename("name").to_frame().with_row_index().group_by("name").agg("index")
        return {
            name: self._where(rows.to_numpy())
            for name, rows in zip(*members.sort("name").get_columns(), strict=True)
        }

    def on(self, sample: Sample) -> Self:
        """The same question about other values."""
        return replace(self, statistic=self.statistic.on(sample))

    def doubting(self, doubt: Doubt) -> Self:
        """The same values, less trusted."""
        return replace(self, doubt=doubt)

    def _where(self, keep: Mask | Indices) -> Self:
        return self.on(self.sample.where(keep))

    @property
    def _ids(self) -> pl.Series:
        return self.all_ids.gather(self.sample.cases)
