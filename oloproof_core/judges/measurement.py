"""Measures a judge against people's labels, so that ordinary habits cannot flatter it."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from oloproof_core.errors import OloproofError, counted
from oloproof_core.judges.agreement import measure_verdicts
from oloproof_core.judges.concordance import measure_scores
from oloproof_core.judges.events import Answer, Bars, Sampled
from oloproof_core.judges.history import History
from oloproof_core.judges.leniency import Leniency
from oloproof_core.judges.look import Finding, Judged, Look
from oloproof_core.policy.patterns import first_group
from oloproof_core.policy.settings import Policy
from oloproof_core.report.judge_results import Measurement
from oloproof_core.scores.run import Better
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.intervals import Method, Tally
from oloproof_core.stats.sample_size import MOST_CASES, Planner, Population

FIRST_SAMPLE = 60
_TOO_FEW_TO_GIVE_UP = 20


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
    """The worst reading: on the labels as first measured, as measured since, or as they are."""
    evaluator, this_look = history.evaluator, Look(bars, look)
    read = partial(measure_verdicts, this_look)
    if evaluator.kind == "score":
        width = evaluator.high - evaluator.low
        read = partial(measure_scores, this_look, better=better, width=width)
    answers = _one_for_each_unit(history, samples, bars.cluster_by)
    findings = [read(list(judged)) for judged in dict.fromkeys(_readings(history, answers))]
    worst = min(findings, key=lambda found: (found.measurement.passes, found.main.lower))
    unlabelled = sum(answer not in history.votes for answer in answers)
    advice, needed = None, None
    if not worst.measurement.passes:
        advice, needed = _advice(worst, this_look, samples, unlabelled)
    return worst.measurement.model_copy(
        update={
            "leniency": Leniency.worst(found.measurement.leniency for found in findings),
            "changed": sum(
                history.label(a) != history.first_measured[a]
                for a in answers
                if a in history.first_measured
            ),
            "unlabelled": unlabelled,
            "advice": advice,
            "labels_needed": needed,
        }
    )


def _one_for_each_unit(
    history: History, samples: Sequence[Sampled], cluster_by: str | None
) -> list[Answer]:
    """In sample order: the first case of each cluster, in the run that a hash picks."""
    answers = sorted(
        {answer for sample in samples for answer in sample.answers()},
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


def _readings(history: History, answers: list[Answer]) -> Iterator[tuple[Judged, ...]]:
    now = {answer: history.label(answer) for answer in answers}
    first = [
        Judged(history.judged.get(answer) or 0.0, history.first_measured.get(answer, now[answer]))
        for answer in answers
    ]
    yield tuple(first)
    verdicts = history.evaluator.kind == "pass_fail"
    for changes in (*history.revisions, now):
        labels = (changes.get(a, one.label) for a, one in zip(answers, first, strict=True))
        # A verdict changed to the judge's own must not make up for one changed away from it.
        yield tuple(
            one if verdicts and label.passed == bool(one.judge) else Judged(one.judge, label)
            for one, label in zip(first, labels, strict=True)
        )


def _advice(
    found: Finding, look: Look, samples: Sequence[Sampled], unlabelled: int
) -> tuple[str, int | None]:
    """Whether more labels could help, and the size of the sample to ask for."""
    if unlabelled:
        cases = counted(unlabelled, "sampled case")
        return f"{cases} left blank counted against the judge. Label those first.", None
    bar, flaw = found.measurement.bar, found.flaw
    if (found.main.estimate or 0) <= bar:
        flaw = "its measured figure is itself no better than the bar"
    if found.main.upper < bar or (flaw and len(found.outcomes) >= _TOO_FEW_TO_GIVE_UP):
        return f"More labels are unlikely to help: {flaw}. Improve the judge.", None
    largest = max(reversed(samples), key=lambda sample: len(sample.cases))
    size = len(largest.cases)
    # Bias and the test against chance need labels too, so never less than double.
    needed = max(2 * size, FIRST_SAMPLE)
    if found.outcomes and not flaw:
        tally = Tally.of(found.outcomes, 0, 1)
        planner = Planner(Method(), replace(look, number=look.number + 1).level)
        outcomes = planner.cases_needed(Population.like(tally, tally), Goal(bar)) or MOST_CASES
        needed = max(needed, 10 * math.ceil(outcomes * size / len(found.outcomes) / 10))
    if needed <= largest.out_of:
        return f"More labels could help: extend the sample to about {needed:,} cases.", needed
    wanted = f"More labels could help, but it may take about {needed:,} cases"
    if size < largest.out_of:
        return f"{wanted}, and this run has {largest.out_of:,}.", largest.out_of
    return f"{wanted}, and this run's are all labelled. Label a run with more.", None
