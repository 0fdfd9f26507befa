"""A criterion's further figures: quantiles and totals of an amount, and pass@k and pass^k."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from oloproof_core import stats
from oloproof_core.gate.context import Context
from oloproof_core.policy.direction import direction
from oloproof_core.policy.tries import JOfK
from oloproof_core.report.results import Bounded, Measure
from oloproof_core.stats.observations import Estimate
from oloproof_core.stats.statistic import Statistic
from oloproof_core.wording.figures import Units
from oloproof_core.wording.verdicts import quantile_name


def bounded(
    shown: Estimate, units: Units, landmarks: Iterable[float | None] = ()
) -> dict[str, Any]:
    """The fields of a `Bounded`. JSON has no infinity, so that becomes None."""
    ends = {key: finite(value) for key, value in shown._asdict().items()}
    return ends | {"text": units.interval(shown, landmarks)}


def finite(value: float | None) -> float | None:
    """None in place of infinity."""
    return value if value is not None and math.isfinite(value) else None


def describe_measures(context: Context, name: str) -> list[Measure]:
    """Those that suit the criterion's kind and its tries."""
    paired, overall = context.paired[name], context.overall[name]
    criterion, sample = paired.criterion, overall.sample
    own, of_change = Units.of(criterion, False), Units.of(criterion, True)

    def figure(statistic: Statistic, units: Units) -> Bounded:
        return Bounded(**bounded(statistic.bounded(context.method, context.level), units))

    def measure(title: str, statistic: Statistic, *, change: bool) -> Measure:
        alone = [replace(sample, candidate=side, baseline=None) for side in sample.sides]
        sides = [figure(statistic.on(side), own) for side in alone]
        return _measure(title, sides, figure(statistic, of_change) if change else None)

    if criterion.kind == "amount":
        totals = [float(overall.case_values(side)[sample.known].sum()) for side in sample.sides]
        rise = overall.total.change if overall.total else None
        return [
            *(
                measure(quantile_name(q), stats.Quantile(sample, q), change=False)
                for q in (0.5, 0.95)
            ),
            _measure(
                "total",
                [_exact(total, own) for total in totals],
                None if rise is None else _exact(rise, of_change),
            ),
        ]
    better = direction(criterion)
    if criterion.kind == "pass_fail" and better and (k := min(paired.tries)) > 1:
        return [
            measure(
                str(JOfK(j, k)),
                stats.PassesOf(sample, j, k, better == "higher"),
                change=sample.baseline is not None,
            )
            for j in (1, k)
        ]
    return []


def _measure(name: str, sides: list[Bounded], change: Bounded | None) -> Measure:
    baseline = sides[0] if len(sides) == 2 else None
    return Measure(name=name, baseline=baseline, candidate=sides[-1], change=change)


def _exact(value: float, units: Units) -> Bounded:
    """A total is of these very cases, so it has no interval."""
    return Bounded(estimate=finite(value), lower=None, upper=None, text=units.amount(value))
