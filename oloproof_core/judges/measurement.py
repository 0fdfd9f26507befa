"""Measures a judge against people's labels, so that ordinary habits cannot flatter it."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean, median
from typing import Any, NamedTuple

import polars as pl

from oloproof_core.errors import OloproofError
from oloproof_core.evidence import Leniency
from oloproof_core.figures import Units, counted
from oloproof_core.intervals import Method, Tally
from oloproof_core.judges.events import Bars, Sampled
from oloproof_core.judges.history import BLANK, Answer, History, Label, answers_of
from oloproof_core.judges.results import Confusion, Figure, Measurement
from oloproof_core.observations import Estimate
from oloproof_core.patterns import first_group
from oloproof_core.planning import Planner, Population
from oloproof_core.policy.rule import Goal
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Better


class Judged(NamedTuple):
    judge: float
    label: Label


def bars_of(policy: Policy) -> Bars:
    if policy.cluster_by is not None:
        try:
            first_group(pl.Series([""]), policy.cluster_by)
        except OloproofError as error:
            raise policy.error(("cluster_by",), str(error)) from None
    return Bars(
        confidence_level=policy.confidence_level,
        agreement=policy.minimum_evaluator_agreement,
        concordance=policy.minimum_evaluator_concordance,
        bias=policy.maximum_evaluator_bias,
        cluster_by=policy.cluster_by,
    )


def measure(
    history: History, samples: Sequence[Sampled], bars: Bars, better: Better | None, look: int = 1
) -> Measurement:
    """The worse of two readings: on labels as first measured, and as changed since."""
    verdicts = history.evaluator.kind == "pass_fail"
    first, latest = [], []
    for answer in _one_for_each_unit(history, samples, bars.cluster_by):
        judge, now = history.judged.get(answer) or 0.0, history.label(answer)
        then = history.first_measured.get(answer, now)
        first.append(Judged(judge, then))
        latest.append(Judged(judge, then if verdicts and now.passed == bool(judge) else now))
    test = _Test(bars, look)
    read = (
        test.verdicts if verdicts else partial(test.scores, history, better or samples[-1].better)
    )
    readings = [read(first)] if first == latest else [read(first), read(latest)]
    worst = min(readings, key=lambda m: (m.passes, (m.agreement or m.concordance).lower))  # type: ignore[union-attr]
    return worst.model_copy(update={"leniency": Leniency.worst(m.leniency for m in readings)})


def _one_for_each_unit(
    history: History, samples: Sequence[Sampled], cluster_by: str | None
) -> list[Answer]:
    """In sample order: the first case of each cluster, in the run that a hash picks."""
    answers = sorted(
        set(answers_of(samples)),
        key=lambda a: (history.evaluator.rank(a[1]), hashlib.sha256("".join(a).encode()).digest()),
    )
    stated = {case: name for sample in samples for case, name in sample.clusters.items()}
    cases = pl.Series([case for _, case in answers], dtype=pl.String)
    derived = first_group(cases, cluster_by) if cluster_by is not None else [None] * len(cases)
    units: dict[tuple[str | None, str | None], Answer] = {}
    for answer, group in zip(answers, derived, strict=True):
        cluster = group if group is not None else stated.get(answer[1])
        units.setdefault((cluster, answer[1] if cluster is None else None), answer)
    return list(units.values())


@dataclass(frozen=True)
class _Test:
    bars: Bars
    look: int

    def alpha(self, further: int = 0) -> float:
        """One-sided. Halving it at each look keeps all looks together within the policy's."""
        return max(math.ldexp(1 - self.bars.confidence_level, -self.look - further), 1e-9)

    def verdicts(self, judged: list[Judged]) -> Measurement:
        known = [(bool(j.judge), j.label.passed) for j in judged if j.label.passed is not None]
        blank, cells = len(judged) - len(known), Counter(known)
        table = Confusion(
            both_pass=cells[True, True],
            judge_only=cells[True, False],
            people_only=cells[False, True],
            both_fail=cells[False, False],
        )
        agrees = [float(judge == people) for judge, people in known]
        agreement = self._figure(agrees, blank, self.bars.agreement)
        gaps = [judge - people for judge, people in known]
        lows, highs = (Tally.of(gaps + [end] * blank or [end], -1, 1) for end in (-1, 1))
        lower, upper, _ = Method().at_worst(lows, highs, 1 - 2 * self.alpha())
        bias = _figure(Estimate(fmean(gaps) if gaps else None, lower, upper), True, self.bars.bias)
        chance = _exact_test(table, blank)
        shortfalls = []
        if agreement.lower < self.bars.agreement:
            shortfalls.append(
                f"Its agreement with people could be below the bar of {self.bars.agreement:.0%}."
            )
        if self.bars.bias is not None and max(-lower, upper) > self.bars.bias:
            shortfalls.append(
                f"Its pass rate could differ from people's by over {100 * self.bars.bias:g} points."
            )
        if chance > self.alpha():
            shortfalls.append("It is not shown to tell good answers from bad better than chance.")
        failures = table.judge_only + table.both_fail
        passes = table.both_pass + table.people_only
        hopeless = None
        if (
            failures
            and passes
            and table.both_fail * table.both_pass <= table.judge_only * table.people_only
        ):
            hopeless = "it fails good answers as readily as bad ones"
        elif self.bars.bias is not None and abs(bias.estimate or 0) >= self.bars.bias:
            hopeless = "its measured bias is itself past the bar"
        return self._conclude(
            judged,
            blank,
            outcomes=agrees,
            bar=self.bars.agreement,
            hopeless=hopeless,
            shortfalls=shortfalls,
            summary=f"agrees with people on {agreement.text} of {counted(len(judged), 'case')}, "
            f"and caught {table.both_fail:,} of their {counted(failures, 'failure')}",
            leniency=Leniency(max(highs.mean, 0), max(-lows.mean, 0)),
            table=table,
            agreement=agreement,
            bias=bias,
            chance=chance,
        )

    def scores(self, history: History, better: Better | None, judged: list[Judged]) -> Measurement:
        sign = -1 if better == "lower" else 1
        known = [j for j in judged if j.label != BLANK]
        blank = len(judged) - len(known)
        rated = [
            sign * j.label.score
            for j in known
            if j.label.passed is None and j.label.score is not None
        ]
        cut = _median_cut(rated)
        sides: dict[bool, list[float]] = {True: [], False: []}
        for judge, (passed, score) in known:
            sides[sign * (score or 0) >= cut if passed is None else passed].append(sign * judge)
        outcomes = [
            1.0 if good > bad else 0.5 if good == bad else 0.0
            for good, bad in zip(sides[True], sides[False], strict=False)
        ]
        concordance = self._figure(outcomes, blank, self.bars.concordance)
        shortfalls = []
        if not outcomes or concordance.lower < self.bars.concordance:
            shortfalls.append(
                "The chance that it scores a good answer better than a bad one could be below "
                f"the bar of {self.bars.concordance:.0%} (a coin manages 50%)."
            )
        gaps = [judge - label.score for judge, label in known if label.score is not None]
        gap, doubt = 0.0, 0.0
        if gaps:
            width = history.evaluator.high - history.evaluator.low
            gap, doubt = (total / (len(gaps) + blank) for total in (sum(gaps), blank * width))
        return self._conclude(
            judged,
            blank,
            outcomes=outcomes,
            bar=self.bars.concordance,
            hopeless=None,
            shortfalls=shortfalls,
            summary=f"prefers the answer that people preferred in {concordance.text} of "
            f"{counted(len(outcomes) + blank, 'pair')} from {counted(len(judged), 'case')}",
            leniency=Leniency(max(gap + doubt, 0), max(doubt - gap, 0)),
            concordance=concordance,
            pairs=len(outcomes) + blank,
        )

    def _figure(self, outcomes: list[float], blank: int, bar: float) -> Figure:
        """The mean of outcomes from 0 to 1, where each blank is one more 0."""
        if not outcomes and not blank:
            return _figure(Estimate(None, 0.0, 1.0), False, bar)
        tally = Tally.of(outcomes + [0.0] * blank, 0, 1)
        lower, upper, _ = Method().interval(tally, 1 - 2 * self.alpha())
        return _figure(Estimate(tally.mean, lower, upper), False, bar)

    def _conclude(
        self,
        judged: list[Judged],
        blank: int,
        outcomes: list[float],
        bar: float,
        hopeless: str | None,
        shortfalls: list[str],
        **figures: Any,
    ) -> Measurement:
        needed, advice = None, None
        if outcomes and fmean(outcomes) <= bar:
            hopeless = "its measured figure is itself no better than the bar"
        if shortfalls and blank:
            advice = (
                f"{counted(blank, 'sampled case')} left blank or tied counted against the judge. "
                "Label those first."
            )
        elif shortfalls and hopeless:
            advice = f"More labels are unlikely to help: {hopeless}. Improve the judge."
        elif shortfalls:
            tally = Tally.of(outcomes or [1.0], 0, 1)
            planner = Planner(Method(), 1 - 2 * self.alpha(further=1))
            size = planner.cases_needed(Population.like(tally, tally), Goal(bar)) or 0
            # Bias and the test against chance need labels too, so never less than double.
            needed = max(
                2 * len(judged),
                math.ceil(size * len(judged) / (len(outcomes) or len(judged) or 1)),
                20,
            )
            advice = f"More labels could help: try about {needed:,} in all."
        return Measurement(
            labels=len(judged),
            blank=blank,
            look=self.look,
            level=1 - 2 * self.alpha(),
            bar=bar,
            shortfalls=shortfalls,
            advice=advice,
            labels_needed=needed,
            **figures,
        )


def _figure(shown: Estimate, change: bool, bar: float | None) -> Figure:
    text = Units(rate=True, change=change).interval(shown, [bar, bar and -bar])
    return Figure(estimate=shown.estimate, lower=shown.lower, upper=shown.upper, text=text)


def _median_cut(scores: list[float]) -> float:
    """The least passing score. Those at the median join whichever side is smaller."""
    middle = median(scores) if scores else 0.0
    above, below = sum(s > middle for s in scores), sum(s < middle for s in scores)
    return middle if above <= below else math.nextafter(middle, math.inf)


def _exact_test(table: Confusion, blank: int) -> float:
    """Fisher's one-sided p. Each blank counts as both kinds of mistake."""
    judge_passes = table.both_pass + table.judge_only + blank
    people_pass = table.both_pass + table.people_only + blank
    people_fail = table.both_fail + table.judge_only + blank

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    whole = log_choose(people_pass + people_fail, judge_passes)
    tail = sum(
        math.exp(log_choose(people_pass, k) + log_choose(people_fail, judge_passes - k) - whole)
        for k in range(table.both_pass, min(people_pass, judge_passes) + 1)
    )
    return min(tail, 1.0)
