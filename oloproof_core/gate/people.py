"""People's labels on one criterion, as evidence for rules and guards."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Floats, Mask
from oloproof_core.gate.evidence import Evidence, Failures
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.finding import Finding, Look
from oloproof_core.judges.history import Histories, History
from oloproof_core.judges.measurement import bars_of, measure
from oloproof_core.judges.record import Record, record_of
from oloproof_core.labels.run_labels import RunLabels
from oloproof_core.labels.subject import Subject
from oloproof_core.pairing.stages import Stages
from oloproof_core.policy.direction import direction
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.stats.regressions import Regressions
from oloproof_core.stats.statistic import Statistic
from oloproof_core.stats.tries import Sample, Tries

# A few corrected rubrics leave it the same judge: up to this share of a sample's.
_EDITED_RUBRICS = 0.25


@dataclass(frozen=True, eq=False)
class _CountingAllLabels(Evidence):
    """Only a random sample supports an interval, but a failure is a failure wherever found."""

    all_labels: Evidence | None = None

    def failures(self) -> Failures:
        return self.all_labels.failures() if self.all_labels else super().failures()

    def slice(self, pattern: str) -> Self:
        wider = self.all_labels and self.all_labels.slice(pattern)
        return replace(super().slice(pattern), all_labels=wider)

    def split(self, pattern: str) -> dict[str, Self]:
        wider = self.all_labels.split(pattern) if self.all_labels else {}
        own = super().split(pattern)
        for name in wider.keys() - own.keys():
            unknown = np.full(len(wider[name].sample.cases), np.nan)
            own[name] = self.on(_with_values(wider[name].sample, [unknown]))
        return {name: replace(own[name], all_labels=wider.get(name)) for name in sorted(own)}


@dataclass(frozen=True, eq=False)
class _OneTryOfEach(Evidence):
    """People label one try at a case, which cannot show that all of its tries got worse."""

    judged: Sample | None = None

    def regressions(self, margin: float = 0.0) -> Regressions:
        assert self.judged
        owed = self.judged.where(np.isin(self.judged.cases, self.sample.cases)).sides
        sides = []
        for labels, tries in zip(self.sample.sides, owed, strict=True):
            values = np.full(len(tries.values), np.nan)
            values[tries.starts] = labels.values
            sides.append(replace(tries, values=values))
        return Evidence.regressions(self.on(_with_sides(self.sample, sides)), margin)


class Overruled(NamedTuple):
    """A comparison with people's labels in place on the candidate alone."""

    statistic: Statistic
    explained: float
    """How much of its fall the judge's usual errors explain, which the baseline has too."""


class People:
    """What people said of one criterion in a comparison. All its rules share this work."""

    def __init__(
        self,
        criterion: Criterion,
        runs: Sequence[Run],
        case_ids: pl.Series,
        histories: Histories,
        policy: Policy,
        stages: Stages | None = None,
    ) -> None:
        subjects = [Subject(run, criterion.name) for run in runs]
        earlier = (
            [(stages.of_case >= 0) & (stages.of_case <= stage) for stage in range(stages.reached)]
            if stages
            else []
        )
        self.sides = [
            RunLabels(one, histories, case_ids, runs, earlier * (one is subjects[-1]))
            for one in subjects
        ]
        self.candidate = self.sides[-1]
        self._criterion, self._pair = criterion, histories[Evaluator.of(criterion)]
        self._look = Look(bars_of(policy), direction(criterion))
        self._sign = -1 if self._look.better == "lower" else 1
        self.in_sample, self._all_labels = cache(self._in_sample), cache(self._with_all_labels)
        self.overruled = cache(self._overruled)
        self.in_place, self._alone = cache(self._in_place), cache(self._labels_alone)

    def evidence(self, judged: Evidence) -> Evidence:
        """The evidence for `basis: people`, on the cases that the rule would read of the judge."""
        evidence = replace(judged, statistic=self.in_sample(judged.statistic))
        if judged.sample.baseline or self._criterion.kind != "pass_fail":
            return evidence
        all_labels = replace(judged, statistic=self._all_labels(judged.statistic))
        return _CountingAllLabels(**vars(evidence), all_labels=all_labels)

    def alone(self, read: Evidence, *, sampled_only: bool = True) -> Iterator[Evidence]:
        """The labels by themselves, in each way that they can be read."""
        fields = {field.name: getattr(read, field.name) for field in dataclasses.fields(Evidence)}
        for statistic in self._alone(read.statistic, sampled_only):
            yield replace(_OneTryOfEach(**fields, judged=read.sample), statistic=statistic)

    def on_every_case(self, judged: Evidence) -> Evidence:
        """Every label, sampled or not. A case without one is missing, so choosing hides nothing."""
        sample = judged.sample
        said = [side.said(side.id, break_ties=False) for side in self._read(judged.statistic)]
        return judged.on(_with_values(sample, [one.agreed[sample.cases] for one in said]))

    @cached_property
    def on_candidate(self) -> dict[str, Finding]:
        """The judge against the candidate's sample, and against each twin's, by run id."""
        side = self.candidate
        samples = {run_id: side.history.samples_on(run_id) for run_id in (side.id, *side.twins)}
        return {run: self._measured(side.history, some) for run, some in samples.items() if some}

    @cached_property
    def overall(self) -> list[Finding]:
        """The judge against its samples on any run."""
        # A candidate that used only some of the pair's judges has an evaluator of its own.
        histories = {h.evaluator: h for h in (self.candidate.history, self._pair)}.values()
        return [self._measured(h, h.settled_samples) for h in histories if h.settled_samples]

    @cached_property
    def record(self) -> Record:
        """How the judge errs on other runs, or else on this one. Code has no errors to excuse."""
        side = self.candidate
        samples = [] if self._criterion.deterministic else side.history.samples
        elsewhere = [one for one in samples if one.run not in (side.id, *side.twins)]
        return record_of(side.history, elsewhere or samples, self._sign)

    @cached_property
    def has_new_rubrics(self) -> bool:
        """Whether the judge validates only with labels from when it had other rubrics."""
        side, samples = self.candidate, self._pair.settled_samples
        current = [
            one for one in samples if one.run == side.id or _same_rubrics(one, side.subject.rubrics)
        ]
        if len(current) == len(samples):
            return False
        return not (current and self._measured(self._pair, current).passes)

    def _measured(self, history: History, samples: Sequence[Sampled]) -> Finding:
        return measure(history, samples, self._look)

    def _in_sample(self, judged: Statistic, *run_ids: str) -> Statistic:
        """The cases as far as every run's sample reaches, with those not labelled at their worst.

        That includes a case which one run lacks, so dropping hard cases gains nothing here either.
        """
        sample, sides = judged.sample, self._read(judged)
        pairs = list(zip(sides, run_ids or [side.id for side in sides], strict=True))
        reached = np.all([side.reached(run_id)[sample.cases] for side, run_id in pairs], axis=0)
        # A slice that the sample missed has no labels to go by: all of its cases are unknown.
        seen = sample.where(reached) if reached.any() else sample
        values = [
            self._vouching(side, run_id)[seen.cases]
            if reached.any() and side.history.samples_on(run_id)
            else np.full(len(seen.cases), np.nan)
            for side, run_id in pairs
        ]
        return judged.on(_with_values(seen, values))

    def _vouching(self, side: RunLabels, run_id: str) -> Floats:
        """The labels that may pass a rule. One given under another name can only count against."""
        said, criterion = side.said(run_id, break_ties=False).agreed, self._criterion
        adverse = criterion.low if (self._sign > 0) == (side is self.candidate) else criterion.high
        return np.where(side.borrowed & (said != adverse), np.nan, said)

    def _with_all_labels(self, judged: Statistic) -> Statistic:
        """The sampled cases, every other that has a label, and those that a twin failed."""
        side, lower = self.candidate, direction(self._criterion) == "lower"
        worst = side.at_hand(break_ties=False)[lower]
        failed, own = worst == lower, self._vouching(side, side.id)
        kept = failed | side.labelled()
        kept[self.in_sample(judged).sample.cases] = True
        seen = judged.sample.where(kept[judged.sample.cases])
        return judged.on(_with_values(seen, [np.where(failed, worst, own)[seen.cases]]))

    def _in_place(self, read: Statistic) -> list[Statistic]:
        """The values with people's labels in their place, wherever every run has one."""
        whole = self._criterion.kind == "preference"
        return [
            read.on(
                _with_sides(
                    read.sample,
                    [
                        _with_labels(tries, *said, where, every_try=whole)
                        for tries, said in zip(read.sample.sides, reading, strict=True)
                    ],
                )
            )
            for reading, where in self._readings(read, sampled_only=False)
        ]

    def _overruled(self, read: Statistic) -> Overruled | None:
        """The comparison with the labels that only the candidate has, if they show the judge up.

        The judge errs on the baseline too, and a team may record only the failures that it finds.
        So they count once they are more than its record explains on all the cases, not just these.
        """
        sample, ids = read.sample, {side.id for side in self.sides}
        if sample.baseline is None or not self.candidate.has_any:
            return None
        before = self.sides[0].at_hand(ids).lows[sample.cases]
        worst = self._sign < 0
        labels, judged = (one[sample.cases] for one in self.candidate.at_hand(ids).end(worst))
        if self._criterion.kind == "score" and (levels := self.record.levels):
            passed, on = (
                one[sample.cases] for one in self.candidate.at_hand(ids, verdicts=True).end(False)
            )
            unscored = np.isnan(labels) & ~np.isnan(passed)
            labels = np.where(unscored, np.where(passed == 1, levels.good, levels.bad), labels)
            judged = np.where(unscored, on, judged)
            before = np.fmin(before, self.sides[0].at_hand(ids, verdicts=True).lows[sample.cases])
        if not (where := ~np.isnan(labels) & np.isnan(before)).any():
            return None
        tries = _with_labels(sample.candidate, labels, judged, where, every_try=False)
        fall = self._sign * float(np.nansum(sample.candidate.values - tries.values))
        if fall <= self.record.overrated * len(sample.cases):
            return None
        explained = self.record.overrated * len(sample.cases) / len(tries.values)
        return Overruled(read.on(replace(sample, candidate=tries)), explained)

    def _labels_alone(self, read: Statistic, sampled_only: bool) -> list[Statistic]:
        readings = [
            ([labels for labels, _ in reading], where)
            for reading, where in self._readings(read, sampled_only=sampled_only)
        ]
        sample = read.sample
        if self._criterion.kind == "score" and sample.baseline:
            # Verdicts cannot stand in for scores, but they can show which run did better.
            ends = [sample.low, sample.high]
            bad, good = ends[::-1] if self._criterion.better == "lower" else ends
            for reading, where in self._readings(read, sampled_only=sampled_only, verdicts=True):
                readings.append(([np.where(said == 1, good, bad) for said, _ in reading], where))
        return [
            read.on(_with_values(sample.where(where), [side[where] for side in labels]))
            for labels, where in readings
        ]

    def _readings(
        self, read: Statistic, *, sampled_only: bool, verdicts: bool = False
    ) -> Iterator[tuple[list[tuple[Floats, Floats]], Mask]]:
        """Each run's labels with the judge's values, and where all have one.

        First its own, and then with its twins'. Where a case has labels that differ, one reading
        makes the result lowest and one highest.
        """
        sides, cases = self._read(read), read.sample.cases
        ids = {side.id for side in sides}
        own = [side.said(side.id, verdicts=verdicts) for side in sides]
        readings = [(own, [side.sampled(side.id) for side in sides if sampled_only])]
        wider = [side.at_hand(ids, verdicts=verdicts) for side in sides]
        if any(side.twins for side in sides) or not np.array_equal(own, wider, equal_nan=True):
            readings.append((wider, [side.sampled_at_hand(ids) for side in sides if sampled_only]))
        for said, sampled in readings:
            masks = [*(~np.isnan(one.lows) for one in said), *sampled]
            if not (where := np.all(masks, axis=0)[cases]).any():
                continue
            differ = any((one.lows < one.highs).any() for one in said)
            for highest in (False, True) if differ else (False,):
                ends = [*(one.end(not highest) for one in said[:-1]), said[-1].end(highest)]
                yield [(labels[cases], judged[cases]) for labels, judged in ends], where

    def _read(self, statistic: Statistic) -> Sequence[RunLabels]:
        return self.sides if statistic.sample.baseline else self.sides[-1:]


def _same_rubrics(sample: Sampled, now: Mapping[str, str]) -> bool:
    same = [then == now[case] for case, then in sample.rubrics.items() if case in now]
    return same.count(False) <= _EDITED_RUBRICS * len(same)


def _with_values(sample: Sample, values: Sequence[Floats]) -> Sample:
    return _with_sides(sample, [Tries.single(side) for side in values])


def _with_labels(
    tries: Tries, labels: Floats, judged: Floats, where: Mask, *, every_try: bool
) -> Tries:
    """A label replaces the one try that people saw, or all the orders of a preference."""
    values, places = tries.values, np.arange(len(tries.values))
    replaced = np.repeat(where, tries.counts)
    if not every_try:
        # The first with the judge's recorded value, since pooling can put other tries before it.
        unlike = (values != np.repeat(judged, tries.counts)).astype(int) + np.isnan(values)
        order = unlike * len(values) + places
        replaced &= order == np.repeat(tries.fold(np.minimum, order), tries.counts)
    return replace(tries, values=np.where(replaced, np.repeat(labels, tries.counts), values))


def _with_sides(sample: Sample, sides: Sequence[Tries]) -> Sample:
    return replace(sample, candidate=sides[-1], baseline=sides[0] if len(sides) == 2 else None)
