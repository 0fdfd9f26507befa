"""Describes one paired criterion for the report."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from oloproof_core._util.arrays import Floats
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.pairing.align import Paired
from oloproof_core.report.results import IDS_LISTED, Bin, Drop, Metric
from oloproof_core.stats.intervals import Method
from oloproof_core.stats.observations import Estimate
from oloproof_core.wording.figures import Units

DROPS_LISTED = 10
_BINS = 21


def summarise(
    paired: Paired,
    case_ids: pl.Series,
    method: Method,
    level: float,
    landmarks: Iterable[float | None],
) -> Metric:
    criterion, compares = paired.criterion, paired.change is not None
    seen = paired.change or paired.candidate
    lower, upper, guaranteed = seen.interval(method, level)
    known = int(seen.known.sum())
    # Averages of the same tries in another order can differ in the last bit.
    noise = 1e-12 * criterion.width
    gains = -seen.values if criterion.better == "lower" else seen.values
    improved, worsened = int((gains > noise).sum()), int((gains < -noise).sum())
    absent = seen.cases[~seen.known][:IDS_LISTED]
    return Metric(
        criterion=criterion.name,
        kind=criterion.kind,
        score_min=criterion.low,
        score_max=criterion.high,
        better=criterion.better or "higher",
        estimate=seen.mean,
        lower=lower,
        upper=upper,
        text=Units.of(criterion, compares).interval(Estimate(seen.mean, lower, upper), landmarks),
        paired=known if compares else None,
        scored=None if compares else known,
        missing=len(seen.cases) - known,
        excluded=paired.excluded,
        method=method.plugin.name,
        guaranteed=guaranteed,
        evaluator=Evaluator.of(criterion).id,
        baseline_mean=paired.baseline.case_mean if paired.baseline else None,
        candidate_mean=paired.candidate.case_mean,
        repeats=seen.repeats,
        incomplete=int((seen.known & (seen.lows < seen.highs)).sum()),
        clusters=None if seen.clusters is None else round(seen.tallies[0].size),
        mean_over_cases=seen.case_mean,
        improved=improved if compares else None,
        worsened=worsened if compares else None,
        unchanged=known - improved - worsened if compares else None,
        largest_drops=_largest_drops(paired, case_ids, gains, noise),
        missing_ids=[case_ids[case] for case in absent.tolist()],
        spread=_spread(seen.values[seen.known], compares, criterion.low, criterion.high, noise),
    )


def _largest_drops(paired: Paired, case_ids: pl.Series, gains: Floats, noise: float) -> list[Drop]:
    if paired.baseline is None:
        return []
    dropped = np.flatnonzero(gains < -noise)
    if len(dropped) > DROPS_LISTED:
        cutoff = np.partition(gains[dropped], DROPS_LISTED)[DROPS_LISTED]
        dropped = dropped[gains[dropped] <= cutoff]
    return [
        Drop(
            case_id=case_ids[int(paired.candidate.cases[row])],
            baseline=paired.baseline.values[row],
            candidate=paired.candidate.values[row],
        )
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
