"""What is said of a trend."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from oloproof_core.errors import counted
from oloproof_core.wording.details import Table
from oloproof_core.wording.ranking import caveat, percent
from oloproof_core.wording.reports import listed

if TYPE_CHECKING:
    from oloproof_core.pairing.series import Break
    from oloproof_core.report.trend import MetricTrend, Point, Trend

QUESTION = "Is it drifting?"
START = "the start"
UNSCORED = "not scored"

_BREAKS_LISTED = 10
_ROWS_LISTED = 12
_CAUSES = {
    "judge": "the judge or its version changed",
    "rubric": "a rubric changed",
    "scale": "the kind, scale or direction of the scores changed",
    "clusters": "cases moved to other clusters",
    "cases": "no case is shared with the start",
}
_MOVED = {"better": "a gain", "rose": "rose", "fell": "fell"}


def answers(trend: Trend) -> list[str]:
    """One answer for all the criteria, which names each one that dropped."""
    level, metrics = f"at {percent(trend.confidence_level)} confidence", trend.metrics
    drops = [
        f"{metric.criterion} is first shown to be worse at {run_title(metric, at)}"
        for metric in metrics
        if (at := metric.first("worse")) is not None
    ]
    said = [f"Yes, by these scores: {level}, {'; '.join(drops)}."]
    if not drops:
        said = [f"No drop is established over {counted(len(trend.runs), 'run')}, {level}."]
    if unknown := [m.criterion for m in metrics if m.first("rose", "fell") is not None]:
        said.append(f"But {listed(unknown, most=20)} moved, and nothing says which way is better.")
    if gains := [m.criterion for m in metrics if _latest(m).movements == {"better"}]:
        said.append(f"By the latest run, {listed(gains)} got better.")
    if broken := [m.criterion for m in metrics if len(_starts(m)) > 1]:
        said.append(f"A change across the break in {listed(broken)} cannot be seen.")
    return list(filter(None, [*said, caveat(trend)]))


def run_title(metric: MetricTrend, position: int) -> str:
    """A run by its number and name, since a history's runs all have one name."""
    return f"run {position + 1:,} ({label(metric, position)})"


def label(metric: MetricTrend, position: int) -> str:
    """The run's name, or its id if another has that name too."""
    point = metric.points[position]
    return point.id if [p.name for p in metric.points].count(point.name) > 1 else point.name


def headline(metric: MetricTrend) -> str:
    """From the first run to the latest, without a figure that spans a break."""
    latest = _latest(metric)
    start = metric.points[latest.against or 0]
    facts = [f"{latest.text} since run {(latest.against or 0) + 1:,}"]
    if latest is start:
        facts = ["nothing to compare the latest run with yet"]
    elif not any(point.line_break for point in metric.points[(latest.against or 0) + 1 :]):
        facts.append(" → ".join(metric.units().amount(p.mean) for p in (start, latest)))
    return " · ".join(facts + ["lower is better"] * (metric.better == "lower"))


def how_to_read(trend: Trend) -> str:
    """What each change is measured from."""
    return (
        "Each run is compared with the first, case by case. A criterion's ranges all hold together "
        f"at {percent(trend.confidence_level)}."
    )


def findings(metric: MetricTrend) -> list[str]:
    """The first drop, whether it lasted, the breaks and what was missing."""
    said = []
    if (at := metric.first("worse")) is not None:
        point = metric.points[at]
        change = point if point.movement == "worse" else point.on_new_suite or point
        since, latest = f"since run {(change.against or 0) + 1:,}", _latest(metric)
        said.append(f"First {_loss(metric)} at {run_title(metric, at)}: {change.text} {since}.")
        if latest is not point and latest.against == point.against:
            still = "still" if "worse" in latest.movements else "not shown to be"
            said[-1] += f" The latest run is {still} worse."
    breaks = [(n, point.line_break) for n, point in enumerate(metric.points) if point.line_break]
    said += [f"Break at {run_title(metric, n)}: {_why(b)}" for n, b in breaks[-_BREAKS_LISTED:]]
    if (more := len(breaks) - _BREAKS_LISTED) > 0:
        said.append(f"The line has {counted(more, 'earlier break')}.")
    numbered = list(enumerate(metric.points, 1))
    if gaps := [f"{p.missing:,} in run {n:,}" for n, p in numbered if p.missing]:
        said.append(f"Missing cases are taken at their worst: {listed(gaps)}.")
    if absent := [f"run {n:,}" for n, p in numbered if p.against is None]:
        said.append(f"Nothing was scored in {listed(absent)}.")
    return said


def cases(metric: MetricTrend, most: int = 5) -> list[str]:
    """The cases that have stayed broken, and the flaky ones."""
    said = []
    if (broken := metric.stayed_broken) and broken.count:
        some = [f"{c.case_id} (since run {(c.failing_since or 0) + 1:,})" for c in broken.cases]
        said.append(f"Stayed broken: {listed(some, broken.count, most)}.")
    if (flaky := metric.flaky) and flaky.count:
        some = [f"{c.case_id} (passed {c.passes:,} of {c.runs:,} runs)" for c in flaky.cases]
        said.append(f"Flaky: {listed(some, flaky.count, most)}.")
    return said


def table(metric: MetricTrend) -> Table:
    """A row for each run, or for the most telling of many."""
    points, drop = metric.points, metric.first("worse")
    breaks = [n for n, point in enumerate(points) if point.line_break]
    spaced = range(len(points) - 1, 0, -math.ceil(len(points) / _ROWS_LISTED))
    wanted = [0, drop or 0, *breaks[-5:], *spaced]
    headers = ["Run", "Name", "Median" if metric.kind == "amount" else "Mean", "Change", "Shows"]
    rows = []
    for n in sorted(list(dict.fromkeys(wanted))[:_ROWS_LISTED]):
        point = points[n]
        shows = ["break"] * bool(point.line_break)
        shows += [f"a {_loss(metric)}"] * ("worse" in point.movements)
        shows += [word for way, word in _MOVED.items() if way in point.movements]
        mean = "" if point.mean is None else metric.units().amount(point.mean)
        rows.append([f"{n + 1:,}", label(metric, n), mean, point.text, ", ".join(shows)])
    rest = f"These are {len(rows)} of {len(points):,} runs. The JSON report has them all."
    return Table(headers, rows, rest * (len(rows) < len(points)))


def _loss(metric: MetricTrend) -> str:
    return "rise" if metric.better == "lower" else "drop"


def _why(found: Break) -> str:
    if found.cause == "restored":
        return "it is scored as the first run was, and is compared with that again."
    if found.cause != "suite":
        return f"{_CAUSES[found.cause]}, so later runs are compared with this one."
    changes = [f"gained {counted(found.added, 'case')}"] * bool(found.added)
    changes += [f"lost {counted(found.removed, 'case')}"] * bool(found.removed)
    return (
        f"the suite {' and '.join(changes)}. The line stays on the cases that it began with, and "
        "later runs are also compared with this one."
    )


def _latest(metric: MetricTrend) -> Point:
    return next(point for point in reversed(metric.points) if point.against is not None)


def _starts(metric: MetricTrend) -> set[int]:
    return {point.against for point in metric.points if point.against is not None}
