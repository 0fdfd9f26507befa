"""The report for a terminal."""

import textwrap
from collections.abc import Callable, Iterator
from typing import TypeAlias

import click

import oloproof_core as core
from oloproof_core import Report, hookimpl, printable, wording
from oloproof_core.kit import Metric, table

Paint: TypeAlias = Callable[[str, str], str]

_WIDTH = 100
_HALF_PLOT = 10
_COLOURS = {
    **dict.fromkeys(("PASS", "ALLOW", "better"), "green"),
    **dict.fromkeys(("FAIL", "BLOCK", "worse"), "red"),
    **dict.fromkeys(("INSUFFICIENT_EVIDENCE", "MANUAL_REVIEW", "WARN", "unclear"), "yellow"),
}


@hookimpl
def oloproof_report(report: Report, colour: bool) -> str:
    def paint(text: str, meaning: str) -> str:
        return click.style(text, fg=_COLOURS.get(meaning), bold=True) if colour else text

    runs = [(run.role.capitalize(), run.name, run.id, run.tool or "") for run in report.runs]
    sections = [
        table(runs),
        [line for metric in report.metrics for line in _metric(metric, metric.is_change, paint)],
        [line for aside in wording.asides(report) for line in _wrapped(f"Note: {aside}")],
        _answers(report, paint),
        _decisions(report, paint),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _metric(metric: Metric, compares: bool, paint: Paint) -> Iterator[str]:
    yield f"{printable(metric.criterion)}: {metric.text} · {wording.counts(metric)}"
    facts = wording.how_counted(metric)
    if compares:
        plot = paint(_plot(metric), metric.movement or "")
        yield f"  {plot}  {wording.means(metric)} · {wording.moves(metric)}"
    if worst := ", ".join(drop.case_id for drop in metric.largest_drops[:3]):
        facts.append(f"{wording.largest_drops(metric)}: {worst}.")
    if metric.missing:
        facts.append(wording.missing_cases(metric))
    yield from _wrapped(" ".join(facts), "  ")


def _plot(metric: Metric) -> str:
    """The interval against zero, which is the middle. A bound never rounds across it."""
    lower, upper = (
        (min(end, 10) for end in metric.bounds) if metric.kind == "amount" else metric.bounds
    )
    reach = max(-lower, upper) or 1

    def column(value: float) -> int:
        steps = max(1, round(abs(value) / reach * _HALF_PLOT))
        return _HALF_PLOT + (steps if value > 0 else -steps if value < 0 else 0)

    cells = ["."] * (2 * _HALF_PLOT + 1)
    start, end = column(lower), column(upper)
    cells[start : end + 1] = "=" * (end + 1 - start)
    if metric.estimate is not None:
        cells[min(max(column(metric.estimate), start), end)] = "*"
    cells[start], cells[end], cells[_HALF_PLOT] = "[", "]", "0"
    return "".join(cells)


def _answers(report: Report, paint: Paint) -> Iterator[str]:
    def answered(question: str, answer: str) -> Iterator[str]:
        first, *rest = _wrapped(f"{question} {answer}")
        yield from (paint(question, "") + first.removeprefix(question), *rest)

    yield from answered("Is it real?", wording.is_it_real(report))
    for decision in report.decisions:
        yield from _wrapped(
            f"{wording.rule_title(decision, report)}: {wording.why(decision, report)}", "  "
        )
    yield from answered("Can you trust the judge?", wording.can_you_trust_the_judge(report))
    for judge in report.judges:
        yield from _wrapped(f"{wording.judge_title(judge)}: {judge.summary}", "  ")
    if commands := wording.next_steps(report):
        yield "  To check it against people:"
        yield from (f"    {printable(command)}" for command in commands)


def _decisions(report: Report, paint: Paint) -> Iterator[str]:
    if report.gate is None:
        yield wording.gate_line(report)
        return
    rows: list[tuple[str, ...]] = [
        (wording.rule_title(d, report), d.metric, d.kind, d.state, d.reason)
        for d in report.decisions
    ]
    rows += [
        (s.rule, s.metric, s.kind, "not decided", "needs two runs") for s in report.not_decided
    ]
    yield "Decisions"
    for row, line in zip(rows, table(rows), strict=True):
        before, state, after = line.rpartition(row[3])
        yield f"  {before}{paint(state, state)}{after}"
    yield paint(wording.gate_line(report), report.gate.outcome)


@hookimpl
def oloproof_report_ranking(ranking: "core.Ranking", colour: bool) -> str:
    from oloproof_plugins.reporters._many_text import ranking_text

    return ranking_text(ranking, colour)


@hookimpl
def oloproof_report_trend(trend: "core.Trend", colour: bool) -> str:
    from oloproof_plugins.reporters._many_text import trend_text

    return trend_text(trend, colour)
