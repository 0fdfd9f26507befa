"""Where the HTML report's marks go, in percent of each plot, so that plots fit any width."""

from collections.abc import Iterator
from typing import NamedTuple

from oloproof_core import Report
from oloproof_core.kit import Decision, Metric

_INSET = 4
_TALLEST_BAR = 86
_SHORTEST_BAR = 1
_MOST_DRAWN = 40


class Axis(NamedTuple):
    low: float
    high: float

    def at(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(_INSET + min(max(share, 0), 1) * (100 - 2 * _INSET), 2)


class ForestRow(NamedTuple):
    metric: Metric
    rule: Decision | None
    shown: Metric | Decision
    is_change: bool
    axis: Axis
    tone: str

    @property
    def bounds(self) -> list[float]:
        """The rule's margins or thresholds."""
        goal = self.rule.goal if self.rule else None
        return [end for end in goal or () if end is not None]

    @property
    def zone(self) -> tuple[float, float] | None:
        """The start and width of the range in which the rule passes."""
        if not self.rule or not (goal := self.rule.goal):
            return None
        start = 0 if goal.low is None else self.axis.at(goal.low)
        end = 100 if goal.high is None else self.axis.at(goal.high)
        return start, round(end - start, 2)


class Bar(NamedTuple):
    x: float
    width: float
    height: float
    tone: str
    cases: int
    middle: float


class Histogram(NamedTuple):
    bars: list[Bar]
    ticks: list[str]
    """Labels at even steps from the left end to the right."""
    in_columns: bool
    """Each bar has a tick of its own."""


def drawn(report: Report) -> Report:
    """The report cut down to the criteria that matter most, which keeps a wide one small."""
    blocking = {rule.metric for rule in report.decisions if rule.blocks}
    ruled = {rule.metric for rule in report.decisions}

    def urgency(metric: Metric) -> tuple[bool, ...]:
        worse = metric.movement_alone == "worse"
        return metric.criterion in blocking, worse, metric.criterion in ruled

    ranked = sorted(report.metrics, key=urgency, reverse=True)
    names = {metric.criterion for metric in ranked[:_MOST_DRAWN]}
    return report.model_copy(
        update={
            "metrics": [metric for metric in report.metrics if metric.criterion in names],
            "judges": [judge for judge in report.judges if judge.criterion in names],
        }
    )


def forest(report: Report) -> Iterator[ForestRow]:
    """A row for each rule, and for each criterion whose own interval no rule shows."""
    for metric in report.metrics:
        rules = [rule for rule in report.decisions if rule.metric == metric.criterion]
        scale = Axis(metric.score_min, 1 if metric.score_max is None else metric.score_max)
        changes = _around_zero(metric, [rule for rule in rules if rule.compares])
        if not any(
            (rule.compares, rule.lower, rule.upper) == (report.compares, metric.lower, metric.upper)
            for rule in rules
        ):
            axis, tone = (
                (changes, metric.movement or "plain") if report.compares else (scale, "plain")
            )
            yield ForestRow(metric, None, metric, report.compares, axis, tone)
        for rule in rules:
            axis = changes if rule.compares else scale
            yield ForestRow(metric, rule, rule, rule.compares, axis, rule.state)


def _around_zero(metric: Metric, rules: list[Decision]) -> Axis:
    """One axis for a criterion's changes. Zero is in the middle, so it lines up down the page."""
    ends = [metric.lower or 0, metric.upper or 0]
    ends += [end or 0 for rule in rules for end in (rule.lower, rule.upper, *(rule.goal or ()))]
    reach = 1.15 * max(map(abs, ends)) or 1
    return Axis(-reach, reach)


def histogram(metric: Metric, compares: bool) -> Histogram:
    middles = [(each.low + each.high) / 2 for each in metric.spread]
    step = metric.spread[0].high - metric.spread[0].low
    reach = max(*map(abs, middles), step)
    top = metric.spread[-1].high if metric.score_max is None else metric.score_max
    low, high = (-reach, reach) if compares else (metric.score_min, top)
    if compares and reach == step:
        low, high = metric.score_min - top, top - metric.score_min
    in_columns = metric.kind == "pass_fail" and metric.repeats == 1
    if in_columns:
        low, high, step = -compares, 1, 1
    width = 100 * step / (high - low + step)
    most = max(each.count for each in metric.spread)
    bars = []
    for each, middle in zip(metric.spread, middles, strict=True):
        is_gain = (middle > 0) == (metric.better == "higher")
        moved = compares and metric.better and not each.low < 0 < each.high
        bars.append(
            Bar(
                x=round(((middle - low) / step + 0.06) * width, 2),
                width=round(0.88 * width, 2),
                height=round(max(_TALLEST_BAR * each.count / most, _SHORTEST_BAR), 1),
                tone="plain" if not moved else "better" if is_gain else "worse",
                cases=each.count,
                middle=middle,
            )
        )
    if in_columns:
        words = ["now fails", "same", "now passes"] if compares else ["fails", "passes"]
        if metric.better != "higher":
            words = ["now false", "same", "now true"] if compares else ["false", "true"]
        return Histogram(bars, words, in_columns)
    ticks = [metric.amount(tick, change=compares) for tick in (low, (low + high) / 2, high)]
    if compares:
        left, right = sides(metric)
        ticks = [f"{ticks[0]} {left}", "0", f"{right} {ticks[2]}"]
    return Histogram(bars, ticks, in_columns)


def sides(metric: Metric) -> tuple[str, str]:
    """What a change to the left of zero is, and one to the right."""
    if metric.better is None:
        return "lower", "higher"
    return ("worse", "better") if metric.better == "higher" else ("better", "worse")
