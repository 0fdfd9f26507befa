"""Lines two runs up by case id, so that each case and each cluster counts once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Indices, Mask, run_starts
from oloproof_core.errors import OloproofError, quote_name
from oloproof_core.pairing.clusters import cluster_codes, cluster_names
from oloproof_core.pairing.instruments import check_overlap, check_same_judges, merged
from oloproof_core.pairing.rubrics import check_same_rubrics, criteria_to_compare
from oloproof_core.pairing.stages import Stages, staged
from oloproof_core.pairing.tags import Tags
from oloproof_core.pairing.versions import versions_spelt_alike
from oloproof_core.policy.metrics import check_metrics_exist, under_policy
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Criterion, Rows, Run
from oloproof_core.stats.tries import Sample, Tries


class Paired(NamedTuple):
    """One criterion over the cases that either run has for it, less those excluded."""

    criterion: Criterion
    sample: Sample
    compared: Sample
    """What a comparison reads: the same, unless the policy leaves new cases out."""
    new: Indices
    """The cases that only the candidate has."""
    excluded: int
    tries: tuple[int, ...]
    """Each run's number of tries at a case."""

    @property
    def is_change(self) -> bool:
        """Whether it compares two versions: two runs do, and so does one run of preferences."""
        return self.sample.baseline is not None or self.criterion.kind == "preference"


class Pairing:
    """One run, or a baseline and a candidate, with cases numbered alike in both."""

    def __init__(self, runs: Sequence[Run], policy: Policy) -> None:
        self.runs = runs = versions_spelt_alike(runs)
        self._policy = policy
        self.case_ids, self._positions = _align(runs)
        check_overlap(runs, len(self.case_ids))
        check_metrics_exist(policy, runs)
        ruled = {rule.metric for rule in policy.rules}
        self._comparable = criteria_to_compare(runs, policy)
        self.criteria = under_policy(
            {
                name: merged(self.runs_with(name), name)
                for name, criterion in runs[-1].criteria.items()
                if name in self._comparable or name in ruled or criterion.kind == "preference"
            },
            policy,
            runs,
        )
        shared = {n: c for n, c in self.criteria.items() if len(self.runs_with(n)) == len(runs)}
        self.not_compared = sorted(
            name
            for name in {*runs[0].criteria, *runs[-1].criteria} - self._comparable
            if name not in self.criteria or self.criteria[name].kind != "preference"
        )
        check_same_judges(runs, shared.values(), self._positions)
        check_same_rubrics(runs, shared, policy.exclude, policy)
        self.tags = Tags(runs, self._positions, len(self.case_ids))
        self._cluster_names = names = cluster_names(runs, self.case_ids, self._positions, policy)
        self._clusters = None if names is None else cluster_codes(names)
        self._excluded = self.case_ids.is_in(policy.exclude).to_numpy()
        named = [
            *policy.exclude,
            *(case for own in policy.metrics.values() for case in own.exclude),
        ]
        found = set(self.case_ids.filter(self.case_ids.is_in(named))) if named else set()
        self.exclusions = sorted(found)
        self.unknown_exclusions = [case for case in dict.fromkeys(named) if case not in found]

    def runs_with(self, name: str) -> Sequence[Run]:
        """The runs that a criterion is read from. A preference already compares two versions."""
        alone = name not in self._comparable or self.runs[-1].criteria[name].kind == "preference"
        return self.runs[-1:] if alone else self.runs

    def paired(self, name: str) -> Paired:
        """The criterion's tries in each run, over the same cases."""
        criterion, runs = self.criteria[name], self.runs_with(name)
        rows = [run.rows_of(name) for run in runs]
        starts = [np.flatnonzero(run_starts(own.case)) for own in rows]
        present = [
            positions[own.case[first]]
            for own, first, positions in zip(
                rows, starts, self._positions[-len(runs) :], strict=True
            )
        ]
        each = [
            np.diff(first, append=len(own.case)) for own, first in zip(rows, starts, strict=True)
        ]
        owed_cases = present[0] if len(runs) == len(self.runs) else self._owed(name)
        cases, sides, tries = _union(owed_cases, present[-1]), [], numbers_of_tries(rows, each)
        for own, counts, own_cases, number in zip(rows, each, present, tries, strict=True):
            given = counts.astype(np.int32)
            if len(own_cases) < len(cases):
                given = np.zeros(len(cases), np.int32)
                given[np.searchsorted(cases, own_cases)] = counts
            owed = 1 if self._policy.tries_per_case == "as_given" else number
            sides.append(Tries.of(own.value, given, owed))
        sample = Sample(
            cases,
            criterion.low,
            criterion.high,
            candidate=sides[-1],
            baseline=sides[0] if len(sides) == 2 else None,
            clusters=None if self._clusters is None else self._clusters[cases],
            verdicts=criterion.kind in ("pass_fail", "preference"),
        ).where(~self._excluded_from(name)[cases])
        is_new = (sample.sides[0].given == 0) & (len(runs) == 2)
        compared = sample.where(~is_new) if self._policy.new_cases == "leave_out" else sample
        if not len(compared.cases):
            raise OloproofError(
                f"the policy leaves out every case of {quote_name(name)}. Keep some."
            )
        excluded = len(cases) - len(sample.cases)
        return Paired(criterion, sample, compared, sample.cases[is_new], excluded, tuple(tries))

    def stages(self, attempt: str) -> Stages:
        """The policy's stages, in this attempt's order. With one run, none has been started."""
        names = self._cluster_names
        return staged(
            self._policy.stages,
            attempt,
            self.case_ids if names is None else names.fill_null(self.case_ids),
            in_baseline=self._has(self._positions[:1]),
            in_candidate=self._has(self._positions[1:]),
            excluded=self._excluded,
        )

    def _excluded_from(self, name: str) -> Mask:
        if len(ids := self._policy.excluded_from(name)) == len(self._policy.exclude):
            return self._excluded
        return self.case_ids.is_in(ids).to_numpy()

    def _owed(self, name: str) -> Indices:
        """The baseline's cases that a criterion read from the candidate alone should have too."""
        owed = self._has(self._positions[:1]) & ~self._has(self._positions[1:])
        if name in self.runs[0].criteria:
            owed[self._positions[0][self.runs[0].cases_of(name)]] = True
        return np.flatnonzero(owed)

    def _has(self, positions: Sequence[Indices]) -> Mask:
        has = np.zeros(len(self.case_ids), bool)
        for own in positions:
            has[own] = True
        return has


def suite(runs: Sequence[Run], policy: Policy) -> Pairing:
    """The runs' cases, whichever criteria they have so far."""
    return Pairing(runs, policy.model_copy(update={"rules": (), "metrics": {}}))


def awaiting_criteria(runs: Sequence[Run], policy: Policy, attempt: str) -> Sequence[Run]:
    """Before the last stage, a criterion that the candidate lacks may only be on later cases."""
    baseline, candidate = runs[0], runs[-1]
    absent = {
        n: replace(c, judges=())
        for n, c in baseline.criteria.items()
        if n not in candidate.criteria and n not in candidate.left_out
    }
    if not absent or (stages := suite(runs, policy).stages(attempt)).reached == stages.last:
        return runs
    spans = {**candidate.spans, **dict.fromkeys(absent, range(0))}
    return [baseline, replace(candidate, criteria={**candidate.criteria, **absent}, spans=spans)]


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
    if not len(counts):
        return 1
    reaching = np.bincount(counts)[::-1].cumsum()[::-1]
    return int(np.flatnonzero(10 * reaching >= len(counts))[-1])


def numbers_of_tries(rows: Sequence[Rows], counts: Sequence[Indices]) -> list[int]:
    """Where nearly every case omits a try, the names of the repeats may still show the gaps.

    They count as far as the other run bears them out.
    """
    reached = [_number_of_tries(own) for own in counts]
    if len(set(reached)) == 1:
        return reached
    named = [
        int((10 * np.bincount(own.repeat) >= len(cases)).sum())
        for own, cases in zip(rows, counts, strict=True)
    ]
    return [max(own, min(names, max(reached))) for own, names in zip(reached, named, strict=True)]
