"""What a rule may ask about its metric."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices, Mask
from oloproof_core.errors import OloproofError
from oloproof_core.pairing.align import Pairing
from oloproof_core.policy.direction import required_direction
from oloproof_core.policy.patterns import matched, matching
from oloproof_core.scores.run import Criterion
from oloproof_core.stats.intervals import NOISELESS, Method
from oloproof_core.stats.observations import Estimate
from oloproof_core.stats.regressions import Regressions, regressions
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
    exactly: float | None = None
    """Take this for the figure and for both its bounds."""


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
    pairing: Pairing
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
        return int(self.statistic.known.sum())

    @property
    def missing(self) -> int:
        """The other cases."""
        return len(self.sample.cases) - self.scored

    def values(self) -> pl.DataFrame:
        """A row for each case: `case_id`, `baseline` in a comparison, `candidate` and its tags."""
        sides = {"baseline": self.sample.baseline, "candidate": self.sample.candidate}
        values = {role: self.statistic.case_values(side) for role, side in sides.items() if side}
        tags = {f"tag_{name}": tag for name, tag in self.pairing.tags.of(self.sample.cases).items()}
        return pl.DataFrame({"case_id": self._ids, **values, **tags}, nan_to_null=True)

    def tries(self) -> Sample:
        """Each case's tries as arrays, turned so that higher is better."""
        if not self.statistic.is_mean_of_tries:
            raise OloproofError("this rule counts single tries. Remove `tries` and `quantile`.")
        lower = required_direction(self.criterion) == "lower"
        return self.sample.turned() if lower else self.sample

    def interval(self, level: float | None = None) -> Estimate:
        """The estimate with its bounds, by the policy's method."""
        statistic, method, doubt = self.statistic, self.method, self.doubt
        if doubt.exactly is not None:
            return Estimate(*[-doubt.exactly if self.turned else doubt.exactly] * 3)
        if doubt.plain_mean:
            statistic, method = statistic.unclustered(), NOISELESS
        lower, upper, guaranteed = statistic.interval(method, level or self.level)
        if self.needs_guarantee and not guaranteed:
            raise NoGuarantee
        shifts = [
            -doubt.reads_high * statistic.sensitivity,
            doubt.reads_low * statistic.sensitivity,
        ]
        lower = (lower + min(shifts)) / doubt.shrunk_by
        upper = (upper + max(shifts)) / doubt.shrunk_by
        mean = None if statistic.estimate is None else statistic.estimate / doubt.shrunk_by
        if self.turned:
            return Estimate(None if mean is None else 0.0 - mean, 0.0 - upper, 0.0 - lower)
        return Estimate(mean, lower, upper)

    def failures(self) -> Failures:
        """For a pass/fail metric, in a rule that does not compare.

        A failure is the bad outcome, which is `true` where lower is better.
        """
        sample = self.tries()
        tries, lower = sample.candidate, sample is not self.sample
        failed = tries.fold(np.logical_or, tries.values == sample.low)
        unsure = failed | (tries.scored < tries.counts)
        lenience = self.doubt.reads_low if lower else self.doubt.reads_high
        overlooked = math.ceil(round(lenience * len(failed), 6))
        return Failures(int(failed.sum()), int(unsure.sum()) + overlooked)

    def regressions(self, margin: float = 0.0) -> Regressions:
        """The cases whose every candidate try is worse than every baseline try, past a margin."""
        return regressions(self.tries(), margin)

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
        return self.pairing.case_ids.gather(self.sample.cases)
