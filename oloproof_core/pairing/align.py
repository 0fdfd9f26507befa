"""Lines two runs up by case id, so that each case and each cluster counts once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices, run_starts
from oloproof_core.errors import FAULTS_LISTED, OloproofError, quote, quote_name, refusal
from oloproof_core.pairing.instruments import check_overlap, check_same_judges, merged, mismatch
from oloproof_core.pairing.rubrics import check_same_rubrics
from oloproof_core.pairing.versions import versions_spelt_alike
from oloproof_core.policy.metrics import check_metrics_exist, under_policy
from oloproof_core.policy.patterns import matched
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.stats.tries import Sample, Tries


@dataclass(frozen=True)
class Paired:
    """One criterion over the cases that either run has for it, less those excluded."""

    criterion: Criterion
    sample: Sample
    excluded: int
    tries: tuple[int, ...]
    """Each run's number of tries at a case."""


class Pairing:
    """One run, or a baseline and a candidate, with cases numbered alike in both."""

    def __init__(self, runs: Sequence[Run], policy: Policy) -> None:
        self.runs = runs = versions_spelt_alike(runs)
        self.case_ids, self._positions = _align(runs)
        shared = [name for name in runs[0].criteria if name in runs[-1].criteria]
        self.not_compared = sorted(runs[0].criteria.keys() ^ runs[-1].criteria.keys())
        check_overlap(runs, len(self.case_ids))
        check_metrics_exist(policy, set(shared), set(self.not_compared), runs)
        self.criteria = under_policy({name: merged(runs, name) for name in shared}, policy)
        check_same_judges(runs, self.criteria.values(), self._positions)
        check_same_rubrics(runs, self.criteria)
        self._clusters = self._cluster_codes(policy)
        self._excluded = self.case_ids.is_in(policy.exclude).to_numpy()
        found = set(self.case_ids.filter(self._excluded))
        self._tries_as_given = policy.tries_per_case == "as_given"
        self.exclusions = sorted(found)
        self.unknown_exclusions = [case for case in policy.exclude if case not in found]

    def paired(self, name: str) -> Paired:
        """The criterion's tries in each run, over the same cases."""
        criterion = self.criteria[name]
        rows = [run.rows_of(name) for run in self.runs]
        starts = [np.flatnonzero(run_starts(own.case)) for own in rows]
        present = [
            positions[own.case[first]]
            for own, first, positions in zip(rows, starts, self._positions, strict=True)
        ]
        cases, sides, tries = _union(present[0], present[-1]), [], []
        for own, first, own_cases in zip(rows, starts, present, strict=True):
            given = counts = np.diff(first, append=len(own.case)).astype(np.int32)
            if len(own_cases) < len(cases):
                given = np.zeros(len(cases), np.int32)
                given[np.searchsorted(cases, own_cases)] = counts
            tries.append(_number_of_tries(counts))
            sides.append(Tries.of(own.value, given, 1 if self._tries_as_given else tries[-1]))
        kept = ~self._excluded[cases]
        if not kept.any():
            raise OloproofError(f"the policy excludes every case of {quote_name(name)}. Keep some.")
        baseline = sides[0] if len(sides) == 2 else None
        clusters = None if self._clusters is None else self._clusters[cases]
        sample = Sample(cases, criterion.low, criterion.high, sides[-1], baseline, clusters)
        return Paired(criterion, sample.where(kept), int((~kept).sum()), tuple(tries))

    def _cluster_codes(self, policy: Policy) -> Indices | None:
        if policy.cluster_by is None and all((run.clusters == "").all() for run in self.runs):
            return None
        none = pl.repeat(None, len(self.case_ids), dtype=pl.String, eager=True)
        first, last = (
            none.clone().scatter(self._positions[side], self.runs[side].clusters).replace("", None)
            for side in (0, -1)
        )
        if (moved := self.case_ids.filter(first != last)).len():
            faults = [f"case {quote(case)} is in two clusters." for case in moved[:FAULTS_LISTED]]
            raise mismatch(self.runs, f"give each case one cluster.\n{refusal(faults, len(moved))}")
        stated = names = first.fill_null(last)
        if policy.cluster_by is not None:
            try:
                names = matched(self.case_ids, policy.cluster_by).fill_null(stated)
            except OloproofError as error:
                raise policy.error(("cluster_by",), str(error)) from None
            pairs = pl.DataFrame({"stated": stated, "derived": names}).drop_nulls().unique()
            if pairs["stated"].is_duplicated().any():
                problem = "it splits a cluster that the files state. Keep only one of the two."
                raise policy.error(("cluster_by",), problem)
        alone = -1 - np.arange(len(names))
        codes = names.rank("dense").fill_null(0).to_numpy().astype(np.int64)
        return np.where(codes > 0, codes, alone)


def _align(runs: Sequence[Run]) -> tuple[pl.Series, list[Indices]]:
    """All case ids in order, and where each run's own stand among them."""
    case_ids = runs[0].case_ids
    if case_ids.equals(runs[-1].case_ids):
        return case_ids, [np.arange(len(case_ids))] * len(runs)
    case_ids = pl.concat([run.case_ids for run in runs]).unique().sort()
    return case_ids, [case_ids.search_sorted(run.case_ids).to_numpy().astype(int) for run in runs]


def _union(first: Indices, second: Indices) -> Indices:
    if np.array_equal(first, second):
        return first
    both = np.sort(np.concatenate([first, second]), kind="stable")
    return both[run_starts(both)]


def _number_of_tries(counts: Indices) -> int:
    """The largest that a tenth of the cases reach. The commonest would hide omitted tries."""
    reaching = np.bincount(counts)[::-1].cumsum()[::-1]
    return int(np.flatnonzero(10 * reaching >= len(counts))[-1])
