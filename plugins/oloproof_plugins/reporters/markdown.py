"""The report as Markdown, for a CI job's summary or a pull request."""

import re
from collections.abc import Iterator

import oloproof_core as core
from oloproof_core import Report, Source, hookimpl, printable, wording

# Markup, HTML, and what GitHub turns into links, mentions, emoji or maths.
_ACTIVE = re.compile(
    r"[\\`*<>|~&#$!]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|:(?=\S)|(?<=www)\.", re.I
)


def _text(text: str) -> str:
    escaped = _ACTIVE.sub(r"\\\g<0>", printable(text))
    return escaped.replace("\\<", "&lt;").replace("@", "@<!-- -->")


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
    yield _text(wording.is_it_real(report))
    rules = [
        f"- **{_text(wording.rule_title(d, report))}** on {_text(d.metric)}: "
        f"**{wording.OUTCOMES[d.state]}** (`{d.reason}`). {_text(wording.why(d, report))}"
        for d in report.decisions
    ]
    rules += [
        f"- **{_text(s.rule)}**: not decided, since it needs two runs." for s in report.not_decided
    ]
    yield "\n".join(rules)
    yield f"**{wording.gate_line(report)}**"
    yield "\n".join(_table(report))
    for metric in report.metrics:
        facts = wording.how_counted(metric) + [wording.missing_cases(metric, 20)] * bool(
            metric.missing
        )
        yield f"**{_text(metric.criterion)}**: {_text(' '.join(facts))}" if facts else ""
    yield from (f"Note: {_text(aside)}" for aside in wording.asides(report))
    yield "## Can you trust the judge?"
    yield _text(wording.can_you_trust_the_judge(report))
    yield "\n".join(
        f"- **{_text(wording.judge_title(j))}**: {_text(j.summary)}" for j in report.judges
    )
    if commands := wording.next_steps(report):
        yield "To check it against people:"
        # An indented block has no fence for a name to close.
        yield "\n".join(f"    {printable(command)}" for command in commands)
    yield " · ".join(
        f"{run.role.capitalize()}: {_text(run.name)} (`{run.id}`)" for run in report.runs
    )


def _table(report: Report) -> Iterator[str]:
    extra = ["Means", "Moved", "Worst cases"] if report.compares else []
    headers = ["Criterion", "Change" if report.compares else "Mean", "Cases", *extra]
    yield f"| {' | '.join(headers)} |\n|{'---|' * len(headers)}"
    for metric in report.metrics:
        cells = [metric.criterion, metric.text, wording.counts(metric)]
        if report.compares and not metric.is_change:
            cells += ["", "", ""]
        elif report.compares:
            worst = ", ".join(drop.case_id for drop in metric.largest_drops[:3])
            cells += [wording.means(metric), wording.moves(metric), worst]
        yield f"| {' | '.join(map(_text, cells))} |"


@hookimpl
def oloproof_report_ranking(ranking: "core.Ranking") -> str:
    from oloproof_plugins.reporters._many_markdown import ranking_markdown

    return ranking_markdown(ranking)


@hookimpl
def oloproof_report_trend(trend: "core.Trend") -> str:
    from oloproof_plugins.reporters._many_markdown import trend_markdown

    return trend_markdown(trend)
