"""A ranking and a trend for a terminal."""

from collections.abc import Iterator, Sequence

import click

from oloproof_core import Ranking, Trend, printable, wording
from oloproof_core.kit import MetricTrend, RankedSystem, table
from oloproof_plugins.reporters._many_plots import ranking_axis
from oloproof_plugins.reporters.text import answered, indented_table, noted, wrapped

_PLOT_WIDTH = 21
_LINE_WIDTH = 60
_HEIGHTS = "▁▂▃▄▅▆▇█"


def ranking_text(ranking: Ranking, colour: bool) -> str:
    """A table with each system's interval drawn on one axis, and the answers."""
    words = wording.ranking
    headers, rows, _ = words.table(ranking)
    for row, system in zip(rows, ranking.systems, strict=True):
        row.insert(2, _interval(system, ranking))
    headings, *lines = table(rows, [*headers[:2], "", *headers[2:]])
    painted = [
        click.style(line, fg="green") if colour and system.could_be_best else line
        for line, system in zip(lines, ranking.systems, strict=True)
    ]
    return _page(
        [printable(words.scope(ranking))],
        [headings, *painted],
        noted([words.how_to_read(ranking), *words.asides(ranking)]),
        [*answered(words.QUESTION, words.answers(ranking), colour), *_judges(ranking, colour)],
    )


def trend_text(trend: Trend, colour: bool) -> str:
    """A line and a table for each criterion, and the answers."""
    words = wording.trend
    return _page(
        *(list(_criterion(metric, colour)) for metric in trend.metrics),
        noted([words.how_to_read(trend), *trend.notes]),
        [*answered(words.QUESTION, words.answers(trend), colour), *_judges(trend, colour)],
    )


def _page(*sections: Sequence[str]) -> str:
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _judges(result: Ranking | Trend, colour: bool) -> list[str]:
    if not result.judges:
        return []
    each = (f"{wording.judge_title(judge)}: {judge.summary}" for judge in result.judges)
    return answered("Can you trust the judge?", [result.judge_answer, *each], colour)


def _interval(system: RankedSystem, ranking: Ranking) -> str:
    axis = ranking_axis(ranking)
    start, end = (round(axis.share(bound) * (_PLOT_WIDTH - 1)) for bound in system.bounds)
    cells = ["."] * _PLOT_WIDTH
    cells[start : end + 1] = "=" * (end + 1 - start)
    cells[start], cells[end] = "[", "]"
    if system.estimate is not None:
        cells[round(axis.share(system.estimate) * (_PLOT_WIDTH - 1))] = "*"
    return "".join(cells)


def _criterion(metric: MetricTrend, colour: bool) -> Iterator[str]:
    words = wording.trend
    yield printable(f"{metric.criterion}: {words.headline(metric)}")
    yield f"  {_line(metric, colour)}"
    yield from indented_table(words.table(metric))
    for said in (*words.findings(metric), *words.cases(metric)):
        yield from wrapped(said, "  ")


def _line(metric: MetricTrend, colour: bool) -> str:
    """The change as bars, with `|` at a break. Of many runs, each bar is the mean of a few."""
    points = metric.points
    changes = [point.estimate for point in points if point.estimate is not None]
    # At least as tall as an interval is wide, so that noise does not look like a cliff.
    widths = [p.upper - p.lower for p in points if p.upper and p.lower and not p.missing]
    span = max(max(changes) - min(changes), min(widths, default=0)) or 1
    low = (max(changes) + min(changes) - span) / 2
    size, cells = -(-len(points) // _LINE_WIDTH), []
    for start in range(0, len(points), size):
        some = points[start : start + size]
        known = [point.estimate for point in some if point.estimate is not None]
        height = (sum(known) / len(known) - low) / span if known else None
        bar = " " if height is None else _HEIGHTS[round(height * (len(_HEIGHTS) - 1))]
        if colour and any("worse" in point.movements for point in some):
            bar = click.style(bar, fg="red")
        cells.append("|" * any(point.line_break for point in some) + bar)
    return "".join(cells)
