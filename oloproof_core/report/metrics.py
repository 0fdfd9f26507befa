"""Describes each criterion for the report."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Floats
from oloproof_core.gate.context import Context
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.policy.direction import direction
from oloproof_core.report.results import IDS_LISTED, Bin, Drop, Metric, Movement
from oloproof_core.scores.run import Better
from oloproof_core.stats.statistic import Statistic
from oloproof_core.stats.together import holm
from oloproof_core.wording.figures import Units

DROPS_LISTED = 10
_BINS = 21


def describe_metrics(
    contexts: Sequence[Context], landmarks: Mapping[str, Iterable[float | None]]
) -> list[Metric]:
    """Under the first policy, though any may give a criterion its direction."""
    first = contexts[0]

    def moved(name: str, level: float) -> bool:
        lower, upper, _ = first.overall[name].interval(first.method, level)
        return not lower <= 0 <= upper

    established = holm(first.overall, first.policy.confidence_level, moved)
    metrics = []
    for name in first.overall:
        criteria = [context.pairing.criteria[name] for context in contexts]
        better = direction(next((one for one in criteria if one.better), criteria[0]))
        metrics.append(_describe(first, name, better, name in established, landmarks[name]))
    return metrics


def _describe(
    context: Context,
    name: str,
    better: Better | None,
    established: bool,
    landmarks: Iterable[float | None],
) -> Metric:
    paired, statistic, ids = context.paired[name], context.overall[name], context.pairing.case_ids
    criterion, sample, level = paired.criterion, paired.sample, context.policy.confidence_level
    compares, shown = sample.baseline is not None, statistic.bounded(context.method, level)
    # Both sides' figures are over the same cases, so that they agree with the change.
    sides = [statistic.case_values(side)[sample.known] for side in sample.sides]
    values = sides[1] - sides[0] if compares else sides[0]
    means = [float(np.sort(side).mean()) if len(side) else None for side in sides]
    # Averages of the same tries in another order can differ in the last bit.
    noise = 1e-12 * criterion.width
    rose, fell = int((values > noise).sum()), int((values < -noise).sum())
    gained, lost = (rose, fell) if better == "higher" else (fell, rose)
    alone = _movement(shown.lower, shown.upper, better) if compares else None
    return Metric(
        criterion=name,
        kind=criterion.kind,
        score_min=criterion.low,
        score_max=criterion.high,
        better=better,
        **shown._asdict(),
        text=Units.of(criterion, compares).interval(shown, landmarks),
        movement=alone if established or not compares else "unclear",
        movement_alone=alone,
        paired=len(values) if compares else None,
        scored=None if compares else len(values),
        missing=len(sample.cases) - len(values),
        excluded=paired.excluded,
        method=context.method.plugin.name,
        guaranteed=statistic.interval(context.method, level).guaranteed,
        evaluator=Evaluator.of(criterion).id,
        baseline_mean=means[0] if compares else None,
        candidate_mean=means[-1],
        tries=list(paired.tries),
        repeats=max(paired.tries),
        incomplete=int((sample.known & ~sample.complete).sum()),
        clusters=None if sample.clusters is None else len(np.unique(sample.clusters)),
        mean_over_cases=float(np.sort(values).mean()) if len(values) else None,
        improved=gained if compares and better else None,
        worsened=lost if compares and better else None,
        unchanged=len(values) - rose - fell if compares else None,
        rose=rose if compares else None,
        fell=fell if compares else None,
        largest_drops=_largest_drops(statistic, ids, sides, better, noise) if compares else [],
        missing_ids=[ids[case] for case in sample.cases[~sample.known][:IDS_LISTED].tolist()],
        spread=_spread(values, compares, criterion.low, criterion.high, noise),
    )


def _movement(lower: float, upper: float, better: Better | None) -> Movement:
    if lower <= 0 <= upper:
        return "unclear"
    if better is None:
        return "rose" if lower > 0 else "fell"
    return "better" if (lower > 0) == (better == "higher") else "worse"


def _largest_drops(
    statistic: Statistic, ids: pl.Series, sides: list[Floats], better: Better | None, noise: float
) -> list[Drop]:
    (before, after), cases = sides, statistic.sample.cases[statistic.sample.known]
    gains = after - before if better == "higher" else before - after
    dropped = np.flatnonzero(gains < -noise)
    if len(dropped) > DROPS_LISTED:
        cutoff = np.partition(gains[dropped], DROPS_LISTED)[DROPS_LISTED]
        dropped = dropped[gains[dropped] <= cutoff]
    return [
        Drop(case_id=ids[int(cases[row])], baseline=before[row], candidate=after[row])
        for row in dropped[np.argsort(gains[dropped], kind="stable")[:DROPS_LISTED]]
    ]


def _spread(values: Floats, compares: bool, low: float, high: float, noise: float) -> list[Bin]:
    """Those of equal bins that hold cases. For changes, the middle bin is centred on zero."""
    if compares:
        largest = float(np.abs(values).max(initial=0))
        high = largest if largest > noise else high - low
        low = -high
    step = (high - low) / (_BINS - 1)
    counts = np.bincount(np.rint((values - low) / step).astype(np.intp)).tolist()
    return [
        Bin(low=low + (index - 0.5) * step, high=low + (index + 0.5) * step, count=count)
        for index, count in enumerate(counts)
        if count
    ]
