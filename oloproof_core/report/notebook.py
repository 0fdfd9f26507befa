"""A report as a notebook shows it: plain HTML that takes the notebook's own style."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

from tabulate import tabulate

from oloproof_core import wording
from oloproof_core.errors import printable

if TYPE_CHECKING:
    from oloproof_core.report.results import Report

_MOST_IN_FULL = 10


def notebook_html(report: Report) -> str:
    """The two answers and the gate, and then the figures behind them."""
    return "\n".join(filter(None, _blocks(report)))


def _blocks(report: Report) -> Iterator[str]:
    yield _paragraph("Is it real?", wording.is_it_real(report))
    yield _paragraph("Can you trust the judge?", wording.can_you_trust_the_judge(report))
    yield _paragraph(wording.gate_line(report, for_shell=False), wording.held_by(report))
    yield _paragraph("", wording.stage_line(report))
    yield from (_paragraph("Note:", aside) for aside in wording.asides(report))
    yield _table(
        ["Criterion", "Figure", "Reading", "Cases"],
        [
            [m.criterion, m.text, wording.reading(m, report), wording.counts(m)]
            for m in report.metrics
        ],
    )
    for metric in wording.most_urgent(report, _MOST_IN_FULL):
        facts = [*wording.how_counted(metric), wording.case_tally(metric)]
        facts += [wording.missing_cases(metric)] * bool(metric.missing)
        yield _paragraph(metric.criterion, wording.what_moved(metric))
        yield _paragraph("", " ".join(facts).strip())
        yield _table(*wording.measure_table(metric))
        yield _table(*wording.case_table(metric))
        for groups in wording.groups_by_tag(metric):
            yield _table(*wording.group_table(metric, groups))
    yield _paragraph("", wording.not_in_full(report, _MOST_IN_FULL))
    shown, _, summaries = wording.explained(report)
    rules = [[wording.rule_title(d, report), d.state, wording.why(d, report)] for d in shown]
    rules += [[rule, "not decided", "It needs two runs."] for rule in wording.not_decided(report)]
    yield _table(["Rule", "State", "Why"], rules, " ".join(summaries))
    yield _table(["Judge", "Standing"], wording.judge_lines(report))
    yield _table(["Role", "Run", "Id"], [[run.role, run.name, run.id] for run in report.runs])


def _paragraph(lead: str, text: str) -> str:
    bold = f"<b>{escape(printable(lead))}</b> " if lead else ""
    return f"<p>{bold}{escape(printable(text))}</p>" if lead or text else ""


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]], rest: str = "") -> str:
    if not rows:
        return ""
    top, *cells = ([printable(cell) for cell in row] for row in (headers, *rows))
    return tabulate(cells, top, "html", disable_numparse=True) + _paragraph("", rest)
