"""Measures a judge against people's labels, so that ordinary habits cannot flatter it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import polars as pl

from oloproof_core.errors import OloproofError
from oloproof_core.judges.agreement import measure_choices
from oloproof_core.judges.concordance import measure_scores
from oloproof_core.judges.events import Bars, Sampled
from oloproof_core.judges.finding import Finding, Judged, Look
from oloproof_core.judges.history import History, Labels
from oloproof_core.judges.label import BLANK, Answer, choice_of
from oloproof_core.judges.leniency import Leniency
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
    # Samples stay in the history, so their identities cannot be reused.
    if (key := (look, *map(id, samples))) not in history.findings:
        history.findings[key] = _measure(history, samples, look)
    return history.findings[key]


def _measure(history: History, samples: Sequence[Sampled], look: Look) -> Finding:
    evaluator, votes, first = history.evaluator, history.votes, history.first_measured
    read = partial(measure_choices, look, low=evaluator.low)
    if evaluator.kind == "score":
        read = partial(measure_scores, look, width=evaluator.high - evaluator.low)
    answers = _one_for_each_unit(history, samples, look.bars.cluster_by)
    now = votes.labels_of(answers)
    changed = sum(first.get(answer, label) != label for answer, label in now.items())
    readings = _readings(history, answers, now, [*history.revisions, *[now] * bool(changed)])
    findings = [read(judged) for judged in readings]
    worst = min(findings, key=lambda found: (found.passes, found.main.lower))
    return replace(
        worst,
        leniency=Leniency.worst(found.leniency for found in findings),
        sharpness=min((found.sharpness for found in findings if found.sharpness), default=None),
        tied=votes.count_tied(answers),
        changed=changed,
        remedy=None if worst.passes else remedy(worst, samples),
    )


def _one_for_each_unit(
    history: History, samples: Sequence[Sampled], cluster_by: str | None
) -> list[Answer]:
    """In sample order: the first case of each cluster, in the run that a hash picks."""
    answers = max(samples, key=lambda sample: len(sample.cases)).answers()
    # Usually the largest sample holds the others, and is in this order already.
    if len(samples) > 1 and len(every := {a for one in samples for a in one.answers()}) > len(
        answers
    ):
        rank = history.evaluator.rank
        answers = sorted(
            every, key=lambda a: (rank(a[1]), hashlib.sha256("".join(a).encode()).digest())
        )
    elif cluster_by is None and not any(sample.clusters for sample in samples):
        return answers
    stated = {case: name for sample in samples for case, name in sample.clusters.items()}
    cases = pl.Series([case for _, case in answers], dtype=pl.String)
    derived = first_group(cases, cluster_by) if cluster_by is not None else [None] * len(cases)
    units: dict[tuple[str | None, str | None], Answer] = {}
    for answer, group in zip(answers, derived, strict=True):
        cluster = group if group is not None else stated.get(answer[1])
        units.setdefault((cluster, answer[1] if cluster is None else None), answer)
    return list(units.values())


def _readings(
    history: History, answers: list[Answer], now: Labels, later: Sequence[Labels]
) -> Iterator[list[Judged]]:
    """On the labels as first measured, and then with each later set of them."""
    labels, judged, pair = now | history.first_measured, history.votes.judged, cache(Judged)
    first = [
        pair(judged[a[0]][a[1]] or 0.0, labels[a]) if a in labels else pair(0.0, BLANK)
        for a in answers
    ]
    yield first
    chooses = history.evaluator.kind != "score"
    for changes in later:
        changed = (changes.get(a, one.label) for a, one in zip(answers, first, strict=True))
        # A verdict changed to the judge's own must not make up for one changed away from it.
        yield [
            one if chooses and label.choice == choice_of(one.judge) else pair(one.judge, label)
            for one, label in zip(first, changed, strict=True)
        ]
