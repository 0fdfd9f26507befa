"""The raw material of every statistic: each case's tries, in one run or two."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from oloproof_core._util.arrays import Floats, Indices, Mask, run_starts

T = TypeVar("T", bound=np.generic)


class Ranges(NamedTuple):
    """For each case: its value (NaN if it has none), and the lowest and highest it could be."""

    values: Floats
    lows: Floats
    highs: Floats


@dataclass(frozen=True, eq=False)
class Tries:
    """One run's tries at each case. A try that is unscored, or owed and absent, is NaN."""

    values: Floats
    """The first case's tries, then the second's, and so on."""
    counts: Indices
    """How many of `values` belong to each case. Never zero."""
    given: Indices
    """How many of those the run has a row for."""

    @classmethod
    def of(cls, values: Floats, given: Indices, owed: int = 1) -> Self:
        """From the tries that a run has. Each case is filled up to `owed` with missing ones."""
        counts = np.maximum(given, owed)
        if len(values) < (total := int(counts.sum())):
            gaps_before = np.cumsum(counts - given) - (counts - given)
            padded = np.full(total, np.nan)
            padded[np.arange(len(values)) + np.repeat(gaps_before, given)] = values
            values = padded
        return cls(values, counts, given)

    @classmethod
    def single(cls, values: Floats) -> Self:
        """One try at each case."""
        return cls.of(values, np.ones(len(values), int))

    @cached_property
    def starts(self) -> Indices:
        """Where each case's tries begin in `values`."""
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def scored(self) -> Indices:
        """How many of each case's tries have a value."""
        return self.fold(np.add, (~np.isnan(self.values)).astype(np.int32))

    def fold(self, how: np.ufunc, each: NDArray[T]) -> NDArray[T]:
        """Reduce one number for each try to one for each case, with `np.add` or the like."""
        return each if len(each) == len(self.counts) else how.reduceat(each, self.starts)

    def mean(self, each: Floats, low: float, high: float) -> Ranges:
        """Average a bounded value of each try within its case. NaN may be anything in bounds."""
        if not (unknown := self.counts - self.scored).any():
            means = self.fold(np.add, each) / self.counts
            return Ranges(means, means, means)
        total = self.fold(np.add, np.where(np.isnan(self.values), 0.0, each))
        means = np.divide(total, self.scored, np.full(len(total), np.nan), where=self.scored > 0)
        return Ranges(means, *((total + unknown * end) / self.counts for end in (low, high)))

    def where(self, keep: Indices) -> Self:
        """The cases at these ascending positions."""
        if len(keep) == len(self.counts):
            return self
        counts, places = self.counts[keep], keep
        if len(self.values) > len(self.counts):
            moves = self.starts[keep] - (np.cumsum(counts) - counts)
            places = np.arange(counts.sum()) + np.repeat(moves, counts)
        return type(self)(self.values[places], counts, self.given[keep])

    def without_gaps(self) -> Self:
        """The scored tries alone, where every case has one."""
        return self.of(self.values[~np.isnan(self.values)], self.scored)

    def filled(self, value: float) -> Self:
        """With this value for every missing try."""
        return replace(self, values=np.where(np.isnan(self.values), value, self.values))


@dataclass(frozen=True, eq=False)
class Sample:
    """The same cases in a candidate and, for a comparison, a baseline."""

    cases: Indices
    """Ascending positions in the comparison's list of case ids."""
    low: float
    high: float
    candidate: Tries
    baseline: Tries | None = None
    clusters: Indices | None = None
    """A code for each case, shared by the cases of a cluster."""
    verdicts: bool = False
    """Whether a try is a verdict or a preference, which flips where a score would slide."""

    @property
    def units(self) -> int:
        """The number of independent observations: clusters, or else cases."""
        return len(self.cases if self.clusters is None else np.unique(self.clusters))

    @property
    def sides(self) -> list[Tries]:
        """The baseline, if there is one, and the candidate."""
        return [self.baseline, self.candidate] if self.baseline else [self.candidate]

    @cached_property
    def known(self) -> Mask:
        """The cases that have a value on every side."""
        return np.asarray(np.all([side.scored > 0 for side in self.sides], axis=0))

    @cached_property
    def complete(self) -> Mask:
        """The cases that lack no try."""
        return np.asarray(np.all([side.scored == side.counts for side in self.sides], axis=0))

    def where(self, keep: Mask | Indices) -> Self:
        """Some of the cases, by a mask or by ascending positions."""
        rows = np.arange(len(self.cases))[keep] if keep.dtype == bool else keep.astype(np.intp)
        if len(rows) == len(self.cases):
            return self
        return replace(
            self,
            cases=self.cases[rows],
            candidate=self.candidate.where(rows),
            baseline=self.baseline and self.baseline.where(rows),
            clusters=None if self.clusters is None else self.clusters[rows],
        )

    def alone(self) -> Self:
        """The candidate without its baseline."""
        return replace(self, baseline=None) if self.baseline else self

    def turned(self) -> Self:
        """With every value negated, so that higher is better where lower was."""
        return replace(
            self,
            low=-self.high,
            high=-self.low,
            candidate=replace(self.candidate, values=-self.candidate.values),
            baseline=self.baseline and replace(self.baseline, values=-self.baseline.values),
        )

    def blocks(self) -> Iterator[tuple[Floats, Floats]]:
        """The scored tries of paired cases, as a baseline and a candidate matrix with a row for
        each case. Cases with the same numbers of tries share a pair of matrices."""
        before, after = (side.without_gaps() for side in self.where(self.known).sides)
        shapes = before.counts.astype(np.int64) << 32 | after.counts
        order = np.argsort(shapes, kind="stable")
        for rows in np.split(order, np.flatnonzero(run_starts(shapes[order]))[1:]):
            if len(rows):
                first, second = (side.where(rows).values for side in (before, after))
                yield first.reshape(len(rows), -1), second.reshape(len(rows), -1)

    def extremes(self) -> list[Self]:
        """With missing tries filled in to make the result as low, and as high, as it could be."""
        return [
            replace(
                self,
                candidate=self.candidate.filled(own),
                baseline=self.baseline and self.baseline.filled(other),
            )
            for own, other in ((self.low, self.high), (self.high, self.low))
        ]
