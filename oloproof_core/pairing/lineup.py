"""Lines up one criterion of many runs, with the refusals that two runs would get."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices, Mask
from oloproof_core.errors import OloproofError, quote_name
from oloproof_core.pairing.align import numbers_of_tries
from oloproof_core.pairing.clusters import cluster_codes, cluster_names
from oloproof_core.pairing.instruments import check_overlap, check_same_judges, merged
from oloproof_core.pairing.rubrics import check_same_rubrics
from oloproof_core.pairing.versions import versions_spelt_alike
from oloproof_core.policy.metrics import shows_a_model, under_policy
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.stats.tries import Sample, Tries

Difference = Literal["cases", "scale", "judge", "rubric", "clusters"]


class NotComparable(OloproofError):
    """Two runs did not measure the same thing in the same way."""

    difference: Difference


class Placed(NamedTuple):
    """A run, and where its cases stand among those of all the runs."""

    run: Run
    positions: Indices


class Suite:
    """The cases of all the runs, numbered alike in each."""

    def __init__(self, runs: Sequence[Run]) -> None:
        ids = runs[0].case_ids
        if others := [run.case_ids for run in runs if not run.case_ids.equals(ids)]:
            ids = pl.concat([ids, *others]).unique().sort()
        self.case_ids, everywhere = ids, np.arange(len(ids))
        self.runs = [
            Placed(run, everywhere)
            if len(run.case_ids) == len(ids)
            else Placed(run, ids.search_sorted(run.case_ids).to_numpy().astype(int))
            for run in versions_spelt_alike(runs)
        ]


@dataclass(frozen=True)
class Lined:
    """One criterion in each run, over the cases that any of them has, less those excluded."""

    criterion: Criterion
    samples: list[Sample]
    excluded: int


class Lineup:
    """Runs whose values of one criterion can all be compared with each other."""

    def __init__(self, suite: Suite, name: str, policy: Policy) -> None:
        self._ids, self._name, self._policy = suite.case_ids, name, policy
        self.members: list[Placed] = []
        # One member for each way in which the criterion is declared.
        self._unalike: dict[tuple[Criterion, bool, bool], Run] = {}
        # A few members that between them state all that any does. Agreeing with these is
        # agreeing with every member, which spares a check of each pair.
        self._witnesses: list[tuple[Placed, Mask]] = []

    def admit(self, placed: Placed) -> None:
        """Add a run that has the criterion, or raise `NotComparable`."""
        name = self._name
        run = replace(placed.run, criteria={name: placed.run.criteria[name]})
        placed = Placed(run, placed.positions)
        stated = self._stated_by(placed)
        if self.members:
            first = self.members[0]
            with _differing_in("cases"):
                shared = np.isin(placed.positions, first.positions, kind="table").sum()
                check_overlap([first.run, run], len(first.positions) + len(run.case_ids) - shared)
            with _differing_in("scale"):
                merged([*self._unalike.values(), run], name)
            for witness, known in self._witnesses:
                self._check(witness, placed, both_state=[row.any() for row in known & stated])
        self._unalike.setdefault((run.criteria[name], run.is_export, shows_a_model(run, name)), run)
        self.members.append(placed)
        if not any((known >= stated).all() for _, known in self._witnesses):
            kept = [(w, known) for w, known in self._witnesses if (known > stated).any()]
            covered = reduce(np.logical_or, (known for _, known in kept), np.zeros_like(stated))
            if len(kept) < len(self._witnesses) or not kept or (stated > covered).any():
                self._witnesses = [*kept, (placed, stated)]

    def lined(self) -> Lined:
        """Each member's tries. A case that only others have is missing."""
        name, policy, size = self._name, self._policy, len(self._ids)
        criterion = under_policy({name: merged([*self._unalike.values()], name)}, policy)[name]
        rows = [run.rows_of(name) for run, _ in self.members]
        counts = [
            np.bincount(member.positions[own.case], minlength=size).astype(np.int32)
            for member, own in zip(self.members, rows, strict=True)
        ]
        cases = np.flatnonzero(np.any(counts, axis=0))
        kept = ~self._ids.is_in(policy.excluded_from(self._name)).to_numpy()[cases]
        if not kept.any():
            raise OloproofError(
                f"the policy leaves out every case of {quote_name(name)}. Keep some."
            )
        clusters, samples = self._clusters(cases), []
        numbers = numbers_of_tries(rows, [given[given > 0] for given in counts])
        for own, given, number in zip(rows, counts, numbers, strict=True):
            owed = 1 if policy.tries_per_case == "as_given" else number
            tries = Tries.of(own.value, given[cases], owed)
            sample = Sample(cases, criterion.low, criterion.high, tries, clusters=clusters)
            samples.append(sample.where(kept))
        return Lined(criterion, samples, int((~kept).sum()))

    def _check(self, first: Placed, second: Placed, both_state: Sequence[np.bool_]) -> None:
        runs, positions = [first.run, second.run], [first.positions, second.positions]
        judges, rubrics, clusters = both_state
        if judges:
            with _differing_in("judge"):
                check_same_judges(runs, [merged(runs, self._name)], positions)
        if rubrics:
            with _differing_in("rubric"):
                check_same_rubrics(runs, [self._name], self._policy.exclude)
        if clusters:
            with _differing_in("clusters"):
                cluster_names(runs, self._ids, positions, Policy.model_construct())

    def _stated_by(self, placed: Placed) -> Mask:
        """The cases whose judge, whose rubric and whose cluster the run states, as three rows."""
        run, positions = placed
        rows, span = run.rows_of(self._name), run.spans[self._name]
        stated = np.zeros((3, len(self._ids)), bool)
        stated[0, positions[rows.case[rows.judge >= 0]]] = True
        if run.rubrics is not None:
            graded = (run.rubrics[span.start : span.stop] != "").to_numpy()
            stated[1, positions[rows.case[graded]]] = True
        stated[2, positions] = (run.clusters != "").to_numpy()
        return stated

    def _clusters(self, cases: Indices) -> Indices | None:
        stated = pl.repeat("", len(self._ids), eager=True)
        for (run, positions), _ in self._witnesses:
            has = run.clusters != ""
            stated.scatter(positions[has.to_numpy()], run.clusters.filter(has))
        whole = replace(self.members[0].run, case_ids=self._ids, clusters=stated)
        names = cluster_names([whole], self._ids, [np.arange(len(stated))], self._policy)
        return None if names is None else cluster_codes(names)[cases]


@contextmanager
def _differing_in(difference: Difference) -> Iterator[None]:
    try:
        yield
    except OloproofError as error:
        refused = NotComparable(str(error))
        refused.difference = difference
        raise refused from None
