"""People's labels on one criterion, as evidence for rules and guards."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Floats, Mask
from oloproof_core.gate.evidence import Evidence, Failures
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.events import Bars, Sampled
from oloproof_core.judges.finding import Finding, Look
from oloproof_core.judges.history import Histories, History
from oloproof_core.judges.measurement import measure
from oloproof_core.labels.run_labels import RunLabels
from oloproof_core.labels.subject import Subject
from oloproof_core.pairing.stages import Stages
from oloproof_core.policy.direction import direction
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.stats.regressions import Regressions
from oloproof_core.stats.statistic import Statistic
from oloproof_core.stats.tries import Sample, Tries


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


class People:
    """What people said of one criterion in a comparison. All its rules share this work."""

    def __init__(
        self,
        criterion: Criterion,
        runs: Sequence[Run],
        case_ids: pl.Series,
        histories: Histories,
        bars: Bars,
        stages: Stages | None = None,
    ) -> None:
        subjects = [Subject(run, criterion.name) for run in runs]
        earlier = (
            [(stages.of_case >= 0) & (stages.of_case <= stage) for stage in range(stages.reached)]
            if stages
            else []
        )
        self.sides = [
            RunLabels(
                one, histories[one.evaluator], case_ids, runs, earlier * (one is subjects[-1])
            )
            for one in subjects
        ]
        self.candidate = self.sides[-1]
        self._criterion, self._pair = criterion, histories[Evaluator.of(criterion)]
        self._look = Look(bars, direction(criterion))
        self.in_sample, self._all_labels = cache(self._in_sample), cache(self._with_all_labels)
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
            side.said(run_id, break_ties=False).agreed[seen.cases]
            if reached.any() and side.history.samples_on(run_id)
            else np.full(len(seen.cases), np.nan)
            for side, run_id in pairs
        ]
        return judged.on(_with_values(seen, values))

    def _with_all_labels(self, judged: Statistic) -> Statistic:
        """The sampled cases, every other that has a label, and those that a twin failed."""
        side, lower = self.candidate, direction(self._criterion) == "lower"
        worst = side.said(side.id, *side.twins, break_ties=False)[lower]
        failed, own = worst == lower, side.said(side.id, break_ties=False).agreed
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
        own = tuple((side.id,) for side in sides)
        pooled = tuple((s.id, *(twin for twin in s.twins if twin not in ids)) for s in sides)
        for run_ids in dict.fromkeys([own, pooled]):
            pairs = list(zip(sides, run_ids, strict=True))
            if not all(side.history.votes.judged.keys() & some for side, some in pairs):
                continue
            said = [side.said(*some, verdicts=verdicts) for side, some in pairs]
            masks = [~np.isnan(one.lows) for one in said]
            masks += [side.sampled(*some) for side, some in pairs if sampled_only]
            if not (where := np.all(masks, axis=0)[cases]).any():
                continue
            differ = any((one.lows < one.highs).any() for one in said)
            for highest in (False, True) if differ else (False,):
                ends = [*(one.end(not highest) for one in said[:-1]), said[-1].end(highest)]
                yield [(labels[cases], judged[cases]) for labels, judged in ends], where

    def _read(self, statistic: Statistic) -> Sequence[RunLabels]:
        return self.sides if statistic.sample.baseline else self.sides[-1:]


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
