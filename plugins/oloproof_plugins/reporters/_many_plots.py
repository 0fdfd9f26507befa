"""Where the marks of a ranking's and a trend's plots go, in percent of each plot."""

from __future__ import annotations

import math
from bisect import bisect, bisect_left
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from oloproof_core import Ranking
    from oloproof_core.kit import MetricTrend, Point, RankedSystem

_LOGARITHMIC_FROM = 20


class Scale(NamedTuple):
    """An axis that ends on round figures."""

    ticks: list[float]
    logarithmic: bool = False

    @classmethod
    def over(cls, values: Iterable[float | None], steps: int = 5) -> Scale:
        """Even steps of 1, 2 or 5 times a power of ten, around these values."""
        known = [value for value in values if value is not None] or [0]
        low, high = min(known), max(known)
        rough = (high - low) / steps if high - low > 1e-9 * abs(high) else abs(high) or 1
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= rough)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        return cls([float(f"{number * step:.12g}") for number in range(first, last + 1)])

    @classmethod
    def of_ratios(cls, low: float, high: float) -> Scale:
        """A logarithmic axis around two positive values."""
        powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
        factors = (1, 2, 5) if high < 100 * low else (1,)
        ticks = [factor * 10.0**power for power in powers for factor in factors]
        return cls(ticks[bisect(ticks, low) - 1 : bisect_left(ticks, high) + 1], logarithmic=True)

    def share(self, value: float) -> float:
        """From 0 at the first tick to 1 at the last."""
        low, high = self.ticks[0], self.ticks[-1]
        value = min(max(value, low), high)
        if self.logarithmic:
            return math.log(value / low) / math.log(high / low)
        return (value - low) / (high - low)

    def x(self, value: float) -> float:
        """From the left."""
        return round(100 * self.share(value), 2)

    def y(self, value: float) -> float:
        """From the top."""
        return round(100 - 100 * self.share(value), 2)


def ranking_axis(ranking: Ranking) -> Scale:
    """One axis for every system's interval."""
    figures = (end for s in ranking.systems for end in (s.lower, s.estimate, s.upper))
    return Scale.over(figures)


class Dot(NamedTuple):
    """A system by its cost and quality."""

    place: int
    system: RankedSystem
    x: float
    y: float


class Scatter(NamedTuple):
    """Quality against cost."""

    across: Scale
    up: Scale
    dots: list[Dot]
    frontier: str
    """The corners of a staircase through the systems on the frontier."""


def scatter(ranking: Ranking) -> Scatter | None:
    """None unless two systems have both a cost and an estimate."""
    shown = [
        (place, system, system.cost.mean, system.estimate)
        for place, system in enumerate(ranking.systems, 1)
        if system.cost and system.estimate is not None
    ]
    if len(shown) < 2:
        return None
    costs = [cost for _, _, cost, _ in shown]
    across, up = Scale.over([0, *costs]), ranking_axis(ranking)
    if 0 < min(costs) * _LOGARITHMIC_FROM < max(costs):
        across = Scale.of_ratios(min(costs), max(costs))
    dots = [Dot(n, system, across.x(cost), up.y(quality)) for n, system, cost, quality in shown]
    steps = sorted((dot.x, dot.y) for dot in dots if dot.system.on_frontier)
    ends = [*(x for x, _ in steps[1:]), 100]
    corners = (f"{x},{y} {end},{y}" for (x, y), end in zip(steps, ends, strict=True))
    return Scatter(across, up, dots, " ".join(corners))


class Mark(NamedTuple):
    """A run on a trend's chart, with the top and the bottom of its band."""

    position: int
    point: Point
    x: float
    y: float
    top: float
    bottom: float


class Chart(NamedTuple):
    """A criterion's change over the runs."""

    up: Scale
    stretches: list[list[Mark]]
    """The line is drawn through each, and never from one to the next."""
    breaks: list[tuple[float, str]]
    numbers: list[tuple[float, int]]


def chart(metric: MetricTrend) -> Chart:
    """Runs stand in the middle of equal columns, so a break falls between two."""
    points, width = metric.points, 100 / len(metric.points)
    # A run that mostly failed to finish has a band so wide that it would flatten the rest.
    whole = [point for point in points if not point.missing and point.movement] or points
    up = Scale.over(
        [*(p.estimate for p in points), *(e for p in whole for e in (p.lower, p.upper))]
    )
    every = max(1, round(Scale.over([0, len(points)], 8).ticks[1]))
    numbers = sorted({1, *range(every, len(points) + 1, every)})
    return Chart(
        up,
        [stretch for stretch in _stretches(points, up) if stretch],
        [(round(n * width, 2), p.line_break.cause) for n, p in enumerate(points) if p.line_break],
        [(round((number - 0.5) * width, 2), number) for number in numbers],
    )


def _stretches(points: list[Point], up: Scale) -> Iterator[list[Mark]]:
    stretch: list[Mark] = []
    for position, point in enumerate(points):
        if point.line_break or point.estimate is None:
            yield stretch
            stretch = []
        if point.estimate is not None:
            x = round((position + 0.5) * 100 / len(points), 2)
            top, bottom = (up.y(math.inf if e is None else e) for e in (point.upper, point.lower))
            stretch.append(Mark(position, point, x, up.y(point.estimate), top, bottom))
    yield stretch
