"""The report as Markdown, for a CI job's summary or a pull request."""

import re
from collections.abc import Iterator

import oloproof_core as core
from oloproof_core import Report, Source, hookimpl, printable, wording
from oloproof_core.kit import Metric

kinds = ("pass_fail", "score", "amount", "preference")
_MOST_IN_FULL = 20

# Markup, HTML, and what GitHub turns into links, mentions, emoji or maths.
_ACTIVE = re.compile(
    r"[\\`*<>|~&#$!]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|:(?=\S)|(?<=www)\.", re.I
)
_MENTION = re.compile(r"@(?!(?<=pass@)\d+(?: |$))")


def escaped(text: str) -> str:
    """Markdown that shows as this very text."""
    inert = _ACTIVE.sub(r"\\\g<0>", printable(text))
    return _MENTION.sub("@<!-- -->", inert.replace("\\<", "&lt;"))


@hookimpl
def oloproof_report(report: Report) -> str:
    return "\n\n".join(filter(None, _blocks(report))) + "\n"


@hookimpl
def oloproof_report_suffix() -> str:
    return ".md"


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    return source.opening.startswith(("## Is it real?", "## Which is best?", "## Is it drifting?"))


def _blocks(report: Report) -> Iterator[str]:
    yield "## Is it real?"
    yield escaped(wording.is_it_real(report))
    shown, _, summaries = wording.explained(report)
    rules = [
        f"- **{escaped(wording.rule_title(d, report, criterion=False))}** on {escaped(d.metric)}: "
        f"**{wording.outcome(d)}** (`{d.reason}`). {escaped(wording.why(d, report))}"
        for d in shown
    ]
    rules += [f"- Rule {escaped(summary)}" for summary in summaries]
    rules += [
        f"- **{escaped(rule)}**: not decided, since it needs two runs."
        for rule in wording.not_decided(report)
    ]
    yield "\n".join(rules)
    yield f"**{wording.gate_line(report)}**"
    yield escaped(wording.stage_line(report))
    yield pipe_table(_criteria(report))
    for metric in wording.most_urgent(report, _MOST_IN_FULL):
        yield from _details(metric, report)
    yield wording.not_in_full(report, _MOST_IN_FULL)
    yield from (f"Note: {escaped(aside)}" for aside in wording.asides(report))
    yield "## Can you trust the judge?"
    yield escaped(wording.can_you_trust_the_judge(report))
    yield "\n".join(
        f"- **{escaped(title)}**: {escaped(summary)}"
        for title, summary in wording.judge_lines(report)
    )
    if commands := wording.next_steps(report):
        yield "To check it against people:"
        # An indented block has no fence for a name to close.
        yield "\n".join(f"    {printable(command)}" for command in commands)
    yield " · ".join(
        f"{run.role.capitalize()}: {escaped(run.name)} (`{run.id}`)" for run in report.runs
    )


def _criteria(report: Report) -> wording.Table:
    names = {wording.figure_name(metric) for metric in report.metrics}
    headers = ["Criterion", names.pop() if len(names) == 1 else "Figure", "Cases"]
    rows = [[m.criterion, m.text, wording.counts(m)] for m in report.metrics]
    if report.compares:
        headers += ["Reading", "Moved", "Worst cases"]
        for row, metric in zip(rows, report.metrics, strict=True):
            row += [
                wording.reading(metric, report),
                wording.what_moved(metric),
                ", ".join(drop.case_id for drop in metric.largest_drops[:3]),
            ]
    return wording.Table(headers, rows)


def _details(metric: Metric, report: Report) -> Iterator[str]:
    facts = [wording.case_tally(metric), *wording.how_counted(metric)]
    facts += [wording.missing_cases(metric, 20)] * bool(metric.missing)
    if any(facts) or metric.groups:
        yield f"**{escaped(metric.criterion)}**: {escaped(' '.join(filter(None, facts)))}".strip()
    if wording.lists_cases(metric, report):
        yield pipe_table(wording.case_table(metric))
    yield pipe_table(wording.measure_table(metric))
    for groups in wording.groups_by_tag(metric):
        yield pipe_table(wording.group_table(metric, groups))


def pipe_table(table: wording.Table) -> str:
    """A table with its closing line, or nothing if it has no rows."""
    if not table.rows:
        return ""
    top, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in (table.headers, *table.rows))
    lines = [top, f"|{'---|' * len(table.headers)}", *rows]
    return "\n".join(lines + ["", escaped(table.rest)] * bool(table.rest))


@hookimpl
def oloproof_report_ranking(ranking: "core.Ranking") -> str:
    from oloproof_plugins.reporters._many_markdown import ranking_markdown

    return ranking_markdown(ranking)


@hookimpl
def oloproof_report_trend(trend: "core.Trend") -> str:
    from oloproof_plugins.reporters._many_markdown import trend_markdown

    return trend_markdown(trend)
