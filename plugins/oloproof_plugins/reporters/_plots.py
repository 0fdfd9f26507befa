"""Where the HTML report's marks go, in percent of each plot, so that plots fit any width."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from oloproof_core import Report, wording
from oloproof_core.kit import Decision, Group, Metric

_INSET = 4
_TALLEST_BAR = 86
_SHORTEST_BAR = 1
_MOST_DRAWN = 40
_MOST_RULE_ROWS = 12


class Axis(NamedTuple):
    low: float
    high: float
    floor: float | None = None
    """Makes it a log axis of the distance from here: 0 for amounts, -1 for their changes."""

    def along(self, value: float) -> float:
        if self.floor is None:
            return value
        return math.log(value - self.floor) if value > self.floor else -math.inf

    def share(self, value: float) -> float:
        start, end = self.along(self.low), self.along(self.high)
        return min(max((self.along(value) - start) / (end - start), 0), 1)

    def at(self, value: float) -> float:
        return round(_INSET + self.share(value) * (100 - 2 * _INSET), 2)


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
    names = {metric.criterion for metric in wording.most_urgent(report, _MOST_DRAWN)}
    return report.model_copy(
        update={
            "metrics": [metric for metric in report.metrics if metric.criterion in names],
            "judges": [judge for judge in report.judges if judge.criterion in names],
            "decisions": [rule for rule in report.decisions if rule.metric in names],
        }
    )


def forest(report: Report) -> Iterator[ForestRow]:
    """A row for each rule, and for each criterion whose own interval no rule shows."""
    most = max(2, _MOST_RULE_ROWS // len(report.metrics))
    for metric in report.metrics:
        rules = wording.explained(report, most, metric.criterion).shown
        # A metric's own figure is a change or else a value, and each sort has its axis.
        figures: dict[bool, list[Metric | Decision]] = {True: [], False: []}
        figures[metric.is_change].append(metric)
        for rule in rules:
            figures[rule.compares].append(rule)
        axes = {
            True: change_axis(metric, figures[True]),
            False: _value_axis(metric, figures[False]),
        }
        own = metric.is_change, metric.bounds
        if not any((r.compares, r.bounds) == own and not r.statistic for r in rules):
            tone = metric.movement or "plain"
            yield ForestRow(metric, None, metric, metric.is_change, axes[metric.is_change], tone)
        for rule in rules:
            yield ForestRow(
                metric, rule, rule, rule.compares, axes[rule.compares], _rule_tone(rule, report)
            )


def _rule_tone(rule: Decision, report: Report) -> str:
    """A change keeps the colour of its direction, whatever holds its rule."""
    movement = report.movement(rule)
    return (
        movement
        if movement and (movement, rule.by_scores) != ("unclear", "FAIL")
        else rule.by_scores
    )


def change_axis(
    metric: Metric, shown: Iterable[Metric | Decision | Group], room: float = 1.15
) -> Axis:
    """One axis for a criterion's changes. Zero is in the middle, so it lines up down the page."""
    if metric.kind != "amount":
        reach = room * max(map(abs, _ends(shown)), default=0) or 1
        return Axis(-reach, reach)
    # Halving is drawn as far from zero as doubling.
    ratios = [abs(math.log1p(end)) for end in _ends(shown) if end > -1]
    reach = min(room * max(ratios, default=0), 30) or 1
    return Axis(math.expm1(-reach), math.expm1(reach), floor=-1)


def group_axis(metric: Metric, groups: list[Group]) -> Axis:
    """One axis for all the groups of a tag."""
    return (change_axis if metric.is_change else _value_axis)(metric, groups)


def _value_axis(metric: Metric, shown: Iterable[Metric | Decision | Group]) -> Axis:
    if metric.score_max is not None:
        return Axis(metric.score_min, metric.score_max)
    ends = [end for end in _ends(shown) if end > 0] or [1]
    return Axis(min(ends) / 1.5, max(ends) * 1.5, floor=0)


def _ends(shown: Iterable[Metric | Decision | Group]) -> list[float]:
    """Every finite mark that an axis must hold."""
    return [
        end
        for one in shown
        for end in (one.estimate, one.lower, one.upper, *(getattr(one, "goal", None) or ()))
        if end is not None
    ]


def histogram(metric: Metric, compares: bool) -> Histogram:
    """How the cases, or their changes, are spread. An amount's axis is a log scale."""
    if chosen := metric.preferences:
        counts = [chosen.losses, chosen.ties, chosen.wins]
        return _columns(metric, {-1: "losses", 0: "ties", 1: "wins"}, counts)
    if metric.kind == "pass_fail" and metric.repeats == 1:
        bad, good = ("fails", "passes") if metric.better == "higher" else ("false", "true")
        names = {-1: f"now {bad}", 0: "same", 1: f"now {good}"} if compares else {0: bad, 1: good}
        counts = [sum(b.count for b in metric.spread if round(b.low) == at) for at in names]
        return _columns(metric, names, counts)
    floor = -float(compares) if metric.kind == "amount" else None
    along = Axis(0, 0, floor).along

    def value_at(place: float) -> float:
        return place if floor is None else math.exp(place) + floor

    edges = [(along(each.low), along(each.high)) for each in metric.spread]
    middles = [(start + end) / 2 for start, end in edges]
    step = edges[-1][1] - edges[-1][0]
    reach = max(*map(abs, middles), step)
    if metric.score_max is None:
        low, high = (-reach, reach) if compares else (middles[0] - step, middles[-1] + step)
    elif compares:
        reach = metric.score_max - metric.score_min if reach == step else reach
        low, high = -reach, reach
    else:
        low, high = metric.score_min, metric.score_max
    width = 100 * step / (high - low + step)
    most = max(each.count for each in metric.spread)
    bars = [
        _bar(
            (middle - low) / step,
            width,
            each.count / most,
            _tone(metric, 0 if each.low < 0 < each.high else middle),
            each.count,
            value_at(middle),
        )
        for each, middle in zip(metric.spread, middles, strict=True)
    ]
    ticks = [metric.amount(value_at(at), change=compares) for at in (low, (low + high) / 2, high)]
    if compares:
        left, right = sides(metric)
        ticks = [f"{ticks[0]} {left}", "0", f"{right} {ticks[2]}"]
    return Histogram(bars, ticks, in_columns=False)


def _columns(metric: Metric, names: dict[int, str], counts: list[int]) -> Histogram:
    bars = [
        _bar(place, 100 / len(names), count / max(counts), _tone(metric, value), count, value)
        for place, (value, count) in enumerate(zip(names, counts, strict=True))
        if count
    ]
    return Histogram(bars, list(names.values()), in_columns=True)


def _bar(place: float, width: float, share: float, tone: str, cases: int, middle: float) -> Bar:
    height = round(max(_TALLEST_BAR * share, _SHORTEST_BAR), 1)
    x = round((place + 0.06) * width, 2)
    return Bar(x, round(0.88 * width, 2), height, tone, cases, middle)


def _tone(metric: Metric, change: float) -> str:
    if not (metric.is_change and metric.better and change):
        return "plain"
    return "better" if (change > 0) == (metric.better == "higher") else "worse"


def sides(metric: Metric) -> tuple[str, str]:
    """What a change to the left of zero is, and one to the right."""
    if metric.better is None:
        return "lower", "higher"
    return ("worse", "better") if metric.better == "higher" else ("better", "worse")
