"""The report for a terminal."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import click

import oloproof_core as core
from oloproof_core import Report, hookimpl, printable, wording
from oloproof_core.kit import Metric, table
from oloproof_plugins.reporters._plots import change_axis

Paint: TypeAlias = Callable[[str, str], str]

kinds = ("pass_fail", "score", "amount", "preference")
_MOST_IN_FULL = 20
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
        list(_metrics(report, paint)),
        noted(wording.asides(report)),
        [*_answers(report, colour), *_next_step(report), *_decisions(report, paint)],
    ]
    return "\n\n".join("\n".join(lines).rstrip() for lines in sections if lines) + "\n"


def wrapped(text: str, indent: str = "") -> list[str]:
    """Lines that fit a terminal, with a hanging indent."""
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _metrics(report: Report, paint: Paint) -> Iterator[str]:
    in_full = {metric.criterion for metric in wording.most_urgent(report, _MOST_IN_FULL)}
    for metric in report.metrics:
        yield f"{printable(metric.criterion)}: {metric.text} · {wording.counts(metric)}"
        if metric.criterion in in_full:
            yield from _details(metric, report, paint)
    yield from wrapped(wording.not_in_full(report, _MOST_IN_FULL))


def _details(metric: Metric, report: Report, paint: Paint) -> Iterator[str]:
    if metric.is_change:
        yield f"  {paint(_plot(metric), metric.movement or '')}  {wording.what_moved(metric)}"
    cases = wording.case_table(metric) if wording.lists_cases(metric, report) else None
    facts = wording.how_counted(metric)
    lists_broken = cases and metric.cases and metric.cases.broken.count
    if metric.largest_drops and not lists_broken:
        worst = ", ".join(drop.case_id for drop in metric.largest_drops[:3])
        facts.append(f"{wording.largest_drops(metric)}: {worst}.")
    if metric.missing:
        facts.append(wording.missing_cases(metric))
    tally = wording.case_tally(metric)
    yield from wrapped(" ".join(facts if cases else [*facts, tally]), "  ")
    tables = [
        indented_table(wording.measure_table(metric)),
        wrapped(tally, "  ") + indented_table(cases) if cases else [],
        *(
            indented_table(wording.group_table(metric, one))
            for one in wording.groups_by_tag(metric)
        ),
    ]
    for lines in filter(None, tables):
        yield from (*lines, "")


def indented_table(shown: wording.Table) -> list[str]:
    """A table's lines, to stand under a criterion."""
    lines = table(shown.rows, shown.headers) if shown.rows else []
    return [f"    {line}" for line in lines] + wrapped(shown.rest, "    ")


def _plot(metric: Metric) -> str:
    """The interval against zero, which is the middle. A bound never rounds across it."""
    axis = change_axis(metric, [metric], room=1)

    def column(value: float) -> int:
        steps = max(1, round(abs(2 * axis.share(value) - 1) * _HALF_PLOT))
        return _HALF_PLOT + (steps if value > 0 else -steps if value < 0 else 0)

    cells = ["."] * (2 * _HALF_PLOT + 1)
    start, end = map(column, metric.bounds)
    cells[start : end + 1] = "=" * (end + 1 - start)
    if metric.estimate is not None:
        cells[min(max(column(metric.estimate), start), end)] = "*"
    cells[start], cells[end], cells[_HALF_PLOT] = "[", ">" if metric.upper is None else "]", "0"
    return "".join(cells)


def noted(notes: Sequence[str]) -> list[str]:
    """The lines of some notes."""
    return [line for note in notes for line in wrapped(f"Note: {note}")]


def answered(question: str, sentences: Sequence[str], colour: bool) -> list[str]:
    """The question with its answer, and each further sentence set in below."""
    first, *rest = wrapped(f"{question} {sentences[0]}")
    if colour:
        first = click.style(question, bold=True) + first.removeprefix(question)
    return [first, *rest, *(line for said in sentences[1:] for line in wrapped(said, "  "))]


def _answers(report: Report, colour: bool) -> Iterator[str]:
    shown, _, summaries = wording.explained(report)
    reasons = [f"{wording.rule_title(d, report)}: {wording.why(d, report)}" for d in shown]
    yield from answered("Is it real?", [wording.is_it_real(report), *reasons, *summaries], colour)
    judges = [f"{title}: {summary}" for title, summary in wording.judge_lines(report)]
    trust = wording.can_you_trust_the_judge(report)
    yield from answered("Can you trust the judge?", [trust, *judges], colour)


def _next_step(report: Report) -> Iterator[str]:
    """Or else a blank line. Either sets the decisions apart from the answers."""
    yield from wrapped(wording.stage_line(report))
    if step := wording.next_step(report):
        yield step[0]
        yield from (f"  {printable(command)}" for command in step[1])
    else:
        yield ""


def _decisions(report: Report, paint: Paint) -> Iterator[str]:
    if report.gate is None:
        yield wording.gate_line(report)
        return
    rows: list[tuple[str, ...]] = [
        (wording.rule_title(d, report, criterion=False), d.metric, d.kind, d.state, d.reason)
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
