"""Measures a judge against people's labels, so that ordinary habits cannot flatter it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from oloproof_core.errors import OloproofError
from oloproof_core.judges.agreement import measure_choices
from oloproof_core.judges.concordance import measure_scores
from oloproof_core.judges.events import Answer, Bars, Sampled
from oloproof_core.judges.finding import Finding, Judged, Leniency, Look
from oloproof_core.judges.history import History
from oloproof_core.judges.label import choice_of
from oloproof_core.judges.remedy import remedy
from oloproof_core.policy.patterns import first_group
from oloproof_core.policy.settings import Policy


def bars_of(policy: Policy) -> Bars:
    """What this policy asks of a judge."""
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
        failures_caught=policy.minimum_failures_caught,
    )


def measure(history: History, samples: Sequence[Sampled], look: Look) -> Finding:
    """The worst reading: on the labels as first measured, as measured since, or as they are."""
    evaluator, votes, first = history.evaluator, history.votes, history.first_measured
    read = partial(measure_choices, look, low=evaluator.low)
    if evaluator.kind == "score":
        read = partial(measure_scores, look, width=evaluator.high - evaluator.low)
    answers = _one_for_each_unit(history, samples, look.bars.cluster_by)
    findings = [read(judged) for judged in dict.fromkeys(_readings(history, answers))]
    worst = min(findings, key=lambda found: (found.passes, found.main.lower))
    return replace(
        worst,
        leniency=Leniency.worst(found.leniency for found in findings),
        sharpness=min((found.sharpness for found in findings if found.sharpness), default=None),
        tied=sum(map(votes.is_tied, answers)),
        changed=sum(votes.label(answer) != first[answer] for answer in answers if answer in first),
        remedy=None if worst.passes else remedy(worst, samples),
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
    now = {answer: history.votes.label(answer) for answer in answers}
    first = [
        Judged(
            history.votes.judged.get(run, {}).get(case) or 0.0,
            history.first_measured.get((run, case), now[run, case]),
        )
        for run, case in answers
    ]
    yield tuple(first)
    chooses = history.evaluator.kind != "score"
    if not history.revisions and all(
        now[a] == label for a, (_, label) in zip(answers, first, strict=True)
    ):
        return
    for changes in (*history.revisions, now):
        labels = (changes.get(a, one.label) for a, one in zip(answers, first, strict=True))
        # A verdict changed to the judge's own must not make up for one changed away from it.
        yield tuple(
            one if chooses and label.choice == choice_of(one.judge) else Judged(one.judge, label)
            for one, label in zip(first, labels, strict=True)
        )
