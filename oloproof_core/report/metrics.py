"""Describes each criterion for the report."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from oloproof_core import stats
from oloproof_core._util.arrays import Floats
from oloproof_core.gate.context import Context
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.policy.direction import direction
from oloproof_core.report.cases import case_changes, largest_drops, preferences
from oloproof_core.report.measures import bounded, describe_measures, finite
from oloproof_core.report.results import IDS_LISTED, Group, Metric, movement_of
from oloproof_core.report.spread import spread
from oloproof_core.scores.run import Better
from oloproof_core.stats.together import holm, shared_level
from oloproof_core.wording.figures import Units


def describe_metrics(
    described: Mapping[str, Context],
    contexts: Sequence[Context],
    landmarks: Mapping[str, Iterable[float | None]],
    by: Sequence[str],
) -> list[Metric]:
    """Each criterion under its own context, though any policy may give it a direction."""

    def moved(name: str, level: float) -> bool:
        lower, upper, _ = described[name].overall[name].interval(described[name].method, level)
        return not lower <= 0 <= upper

    changes = [name for name, context in described.items() if context.paired[name].is_change]
    established = holm(changes, contexts[0].level, moved)
    metrics = []
    for name, context in described.items():
        criteria = [one.pairing.criteria[name] for one in contexts if name in one.paired]
        better = direction(next((one for one in criteria if one.better), criteria[0]))
        groups = [
            group for tag in dict.fromkeys(by) for group in _groups(context, name, better, tag)
        ]
        metrics.append(
            _describe(context, name, better, name in established, landmarks[name], groups)
        )
    return metrics


def _describe(
    context: Context,
    name: str,
    better: Better | None,
    established: bool,
    landmarks: Iterable[float | None],
    groups: list[Group],
) -> Metric:
    paired, statistic, ids = context.paired[name], context.overall[name], context.pairing.case_ids
    criterion, sample, is_change = paired.criterion, statistic.sample, paired.is_change
    shown, known = statistic.bounded(context.method, context.level), sample.known
    # Both sides' figures are over the same cases, so that they agree with the change.
    sides = [statistic.case_values(side)[known] for side in sample.sides]
    values = sides[-1]
    if sample.baseline:
        values = (
            stats.relative_change(*sides[::-1]) if criterion.kind == "amount" else values - sides[0]
        )
    # Averages of the same tries in another order can differ in the last bit.
    noise = 1e-12 * (1 if criterion.kind == "amount" else criterion.width)
    rose, fell = int((values > noise).sum()), int((values < -noise).sum())
    gained, lost = (rose, fell) if better == "higher" else (fell, rose)
    alone = movement_of(shown.lower, shown.upper, better) if is_change else None
    return Metric(
        criterion=name,
        kind=criterion.kind,
        score_min=criterion.low,
        score_max=finite(criterion.high),
        better=better,
        is_change=is_change,
        **bounded(shown, Units.of(criterion, is_change), landmarks),
        movement=alone if established or not is_change else "unclear",
        movement_alone=alone,
        paired=len(values) if is_change else None,
        scored=None if is_change else len(values),
        missing=len(sample.cases) - len(values),
        excluded=paired.excluded,
        method=context.method.plugin.name,
        guaranteed=statistic.interval(context.method, context.level).guaranteed,
        evaluator=Evaluator.of(criterion).id,
        baseline_mean=_mean(sides[0]) if sample.baseline else None,
        candidate_mean=_mean(sides[-1]),
        tries=list(paired.tries),
        repeats=max(paired.tries),
        incomplete=int((known & ~sample.complete).sum()),
        clusters=None if sample.clusters is None else sample.units,
        mean_over_cases=finite(statistic.unclustered().estimate)
        if criterion.kind == "amount"
        else _mean(values),
        improved=gained if is_change and better else None,
        worsened=lost if is_change and better else None,
        unchanged=len(values) - rose - fell if is_change else None,
        rose=rose if is_change else None,
        fell=fell if is_change else None,
        largest_drops=largest_drops(ids, sample.cases[known], sides, better, noise)
        if sample.baseline
        else [],
        missing_ids=ids.gather(sample.cases[~known][:IDS_LISTED]).to_list(),
        new_cases=len(paired.new),
        new_ids=ids.gather(paired.new[:IDS_LISTED]).to_list(),
        spread=spread(values, criterion, is_change),
        measures=describe_measures(context, name),
        groups=groups,
        **_by_people(context, name),
        cases=case_changes(criterion, sample, ids, better),
        preferences=preferences(sample.candidate) if criterion.kind == "preference" else None,
    )


def _by_people(context: Context, name: str) -> dict[str, Any]:
    if not context.histories.by_id:
        return {"people": [], "corrected": None}
    from oloproof_core.report.people import describe_people

    return describe_people(context, name)


def _groups(context: Context, name: str, better: Better | None, tag: str) -> list[Group]:
    paired, overall = context.paired[name], context.overall[name]
    members = context.pairing.tags.groups(tag, overall.sample.cases)
    level, units = (
        shared_level(context.level, len(members)),
        Units.of(paired.criterion, paired.is_change),
    )
    ranked = []
    for value, rows in members.items():
        statistic = overall.on(overall.sample.where(rows))
        shown, known = statistic.bounded(context.method, level), int(statistic.known.sum())
        group = Group(
            tag=tag,
            value=value,
            paired=known,
            missing=len(rows) - known,
            movement=movement_of(shown.lower, shown.upper, better) if paired.is_change else None,
            **bounded(shown, units),
        )
        # A group with nothing scored comes first, as the worst there could be.
        sign = 1 if better == "higher" else -1
        ranked.append((-np.inf if shown.estimate is None else sign * shown.estimate, group))
    return [group for _, group in sorted(ranked, key=lambda pair: pair[0])]


def _mean(values: Floats) -> float | None:
    """Sorted first, so that the order of the cases cannot change the last digit."""
    return float(np.sort(values).mean()) if len(values) else None
