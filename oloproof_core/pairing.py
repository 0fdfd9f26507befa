"""Lines two runs up by case id, refusing those that did not measure the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from oloproof_core.errors import FAULTS_LISTED, OloproofError, printable, quote, refusal
from oloproof_core.arrays import Indices, run_starts
from oloproof_core.observations import Observations
from oloproof_core.patterns import matched
from oloproof_core.policy.metrics import check_metrics_exist, under_policy
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Criterion, Run


@dataclass(frozen=True)
class Paired:
    """One criterion over the cases that either run has for it, less those excluded."""

    criterion: Criterion
    candidate: Observations
    baseline: Observations | None
    change: Observations | None
    excluded: int

    def only(self, cases: Indices) -> "Paired":
        keep = np.searchsorted(self.candidate.cases, cases)
        sides = [side.where(keep) for side in (self.baseline, self.candidate) if side]
        return paired_from(self.criterion, sides, self.excluded)


class Pairing:
    """One run, or a baseline and a candidate, with cases numbered alike in both."""

    def __init__(self, runs: Sequence[Run], policy: Policy) -> None:
        self.runs = runs
        self.case_ids, self._positions = _align(runs)
        shared = [name for name in runs[0].criteria if name in runs[-1].criteria]
        self.not_compared = sorted(runs[0].criteria.keys() ^ runs[-1].criteria.keys())
        self._check_comparable(shared)
        check_metrics_exist(policy, set(shared), set(self.not_compared))
        self.criteria = under_policy({name: self._merged(name) for name in shared}, policy)
        self._check_judges()
        self._clusters = self._cluster_codes(policy)
        self._excluded = self.case_ids.is_in(policy.exclude).to_numpy()
        found = set(self.case_ids.filter(self._excluded))
        self.unknown_exclusions = [case for case in policy.exclude if case not in found]

    def paired(self, name: str) -> Paired:
        criterion = self.criteria[name]
        sides = [
            _per_case(run, criterion, positions)
            for run, positions in zip(self.runs, self._positions, strict=True)
        ]
        cases = _union(sides[0].cases, sides[-1].cases)
        kept = ~self._excluded[cases]
        if not kept.any():
            raise OloproofError(f"the policy excludes every case of {quote(name)}. Keep some.")
        clusters = None if self._clusters is None else self._clusters[cases]
        sides = [replace(side.over(cases), clusters=clusters).where(kept) for side in sides]
        return paired_from(criterion, sides, excluded=int((~kept).sum()))

    def _refusal(self, problem: str) -> OloproofError:
        return OloproofError(f"{self.runs[0].origin} and {self.runs[-1].origin}: {problem}")

    def _check_comparable(self, shared: list[str]) -> None:
        def some(names: Sequence[str]) -> str:
            return ", ".join(map(quote, names[:3]))

        first, last = self.runs[0], self.runs[-1]
        if len(self.runs) > 1 and len(self.case_ids) == len(first.case_ids) + len(last.case_ids):
            raise self._refusal(
                f"no case id in common. The first has {some(list(first.case_ids[:3]))}; the "
                f"second has {some(list(last.case_ids[:3]))}. Give each case the same id in both."
            )
        spellings = {name.lower(): name for name in first.criteria}
        for name in last.criteria:
            if (other := spellings.get(name.lower(), name)) != name:
                raise self._refusal(
                    f"the criteria {quote(other)} and {quote(name)} differ only in letter case, "
                    "which is ambiguous. Spell them alike."
                )
        if not shared:
            raise self._refusal(
                f"no criterion in common. The first has {some(list(first.criteria))}; the second "
                f"has {some(list(last.criteria))}. Give each metric the same name in both."
            )

    def _merged(self, name: str) -> Criterion:
        first, last = self.runs[0].criteria[name], self.runs[-1].criteria[name]
        # A run with nothing scored cannot show what kind of value it would have had.
        if first.judges and last.judges:
            if first.kind != last.kind:
                what = "is a score in one file and pass/fail in the other"
            elif (first.low, first.high) != (last.low, last.high):
                what = f"has two scales, {first.low:g} to {first.high:g} and {last.low:g} to {last.high:g}"
            elif (first.better or "higher") != (last.better or "higher"):
                what = "has opposite values of `better` (a blank means higher)"
            else:
                what = ""
            if what:
                raise self._refusal(f"{quote(name)} {what}. Score both runs the same way.")
        shown, other = (last, first) if last.judges else (first, last)
        judges = tuple(sorted({*first.judges, *last.judges}))
        merged = replace(shown, better=shown.better or other.better, judges=judges)
        by_code = (first.deterministic or last.deterministic) and not merged.names_a_judge
        return replace(merged, deterministic=by_code)

    def _check_judges(self) -> None:
        faults, total = [], 0
        for name, criterion in self.criteria.items():
            if len(self.runs) == 1 or len(criterion.judges) < 2:
                continue
            sides = []
            for run, positions in zip(self.runs, self._positions, strict=True):
                rows = run.rows_of(name)
                judges = pl.Series([printable(str(judge)) for judge in run.judges], dtype=pl.String)
                scored = rows.judge >= 0
                used = {
                    "case": positions[rows.case[scored]],
                    "by": judges.gather(rows.judge[scored]),
                }
                sides.append(pl.DataFrame(used).group_by("case").agg(pl.col("by").unique().sort()))
            changed = sides[0].join(sides[1], on="case").filter(pl.col("by") != pl.col("by_right"))
            total += changed.height
            for case, before, after in changed.sort("case").head(FAULTS_LISTED).rows():
                faults.append(
                    f"case {quote(self.case_ids[case])} of {quote(name)} was judged by "
                    f"{_judge_names(before)} in the first and by {_judge_names(after)} in the second."
                )
        if faults:
            raise self._refusal(
                "the judge or its version changed, and two judges are two instruments. Score "
                f"both runs with the same one.\n{refusal(faults, total)}"
            )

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
            raise self._refusal(f"give each case one cluster.\n{refusal(faults, len(moved))}")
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


def paired_from(criterion: Criterion, sides: Sequence[Observations], excluded: int = 0) -> Paired:
    if len(sides) == 1:
        return Paired(criterion, sides[0], None, None, excluded)
    return Paired(criterion, sides[1], sides[0], sides[1].minus(sides[0]), excluded)


def _judge_names(judges: list[str]) -> str:
    return " and ".join(judge if len(judge) <= 100 else "(not shown)" for judge in judges[:3])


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


def _per_case(run: Run, criterion: Criterion, positions: Indices) -> Observations:
    """Average each case's tries. Unscored ones, and any short of the usual number, may be anything."""
    rows = run.rows_of(criterion.name)
    starts = np.flatnonzero(run_starts(rows.case))
    tries = np.diff(starts, append=len(rows.case))
    frequency = np.bincount(tries)
    usual = int(np.flatnonzero(frequency == frequency.max())[-1])
    is_scored = rows.judge >= 0
    scored = np.add.reduceat(is_scored, starts, dtype=np.int32)
    total = np.add.reduceat(np.where(is_scored, rows.value, 0.0), starts)
    values = np.divide(total, scored, out=np.full(len(total), np.nan), where=scored > 0)
    owed = np.maximum(tries, usual)
    lows = highs = values
    if (unknown := owed - scored).any():
        lows, highs = ((total + unknown * end) / owed for end in (criterion.low, criterion.high))
    cases = positions[rows.case[starts]]
    return Observations(cases, values, lows, highs, criterion.low, criterion.high, repeats=usual)
