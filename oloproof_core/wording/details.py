"""A criterion's small tables: its further figures, its groups and its single cases."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from oloproof_core.errors import counted
from oloproof_core.wording.reports import direction

if TYPE_CHECKING:
    from oloproof_core.report.results import Group, Metric, Report


class Table(NamedTuple):
    """Plain text for a reporter to lay out. `rest` speaks of the rows that were left out."""

    headers: list[str]
    rows: list[list[str]]
    rest: str = ""


def most_urgent(report: Report, most: int) -> list[Metric]:
    """The criteria to show in full: those that fail, got worse, block or have a rule."""
    failing = {rule.metric for rule in report.decisions if rule.by_scores == "FAIL"}
    blocking = {rule.metric for rule in report.decisions if rule.blocks}
    ruled = {rule.metric for rule in report.decisions}

    def urgency(metric: Metric) -> tuple[bool, ...]:
        name = metric.criterion
        return name in failing, metric.movement_alone == "worse", name in blocking, name in ruled

    names = {m.criterion for m in sorted(report.metrics, key=urgency, reverse=True)[:most]}
    return [metric for metric in report.metrics if metric.criterion in names]


def not_in_full(report: Report, most: int) -> str:
    """Says so, where only the most urgent criteria are shown in full."""
    if len(report.metrics) <= most:
        return ""
    return (
        f"Cases and groups are shown for {most} of {len(report.metrics):,} criteria. "
        "The JSON report has them all."
    )


def measure_table(metric: Metric) -> Table:
    """An amount's median, p95 and total, or a verdict's pass@k and pass^k."""
    paired = any(measure.baseline for measure in metric.measures)
    rows = []
    for measure in metric.measures:
        name, change = measure.name, measure.change
        before, after = measure.baseline, measure.candidate
        if metric.kind == "pass_fail":
            verb = "passes" if metric.better == "higher" else "is true"
            name += f" ({'any' if '@' in name else 'every'} try {verb})"
        if before is None:
            rows.append([name, after.text])
            continue
        ends = [metric.amount(side.estimate) for side in (before, after)]
        rows.append([name, *ends, change.text if change else ""])
    return Table(["Figure", *(["Baseline", "Candidate", "Change"] if paired else ["Value"])], rows)


def case_tally(metric: Metric) -> str:
    """How many cases are broken, fixed and flaky, beside the number that noise would break."""
    if (cases := metric.cases) is None:
        return ""
    if not (cases.broken.count or cases.fixed.count or cases.flaky.count):
        return ""
    by_noise = f"{cases.broken_by_noise:,.1f}".removesuffix(".0")
    noise = f" (noise alone would break about {by_noise})" * bool(cases.broken.count)
    flaky = f", {cases.flaky.count:,} flaky" * bool(cases.flaky.count)
    return f"{cases.broken.count:,} broken{noise}, {cases.fixed.count:,} fixed{flaky}."


def lists_cases(metric: Metric, report: Report) -> bool:
    """Whether a short report lists cases. With one try a side, noise breaks half that move."""
    failing = (rule.metric for rule in report.decisions if rule.by_scores == "FAIL")
    return metric.repeats > 1 or metric.criterion in failing


def case_table(metric: Metric, broken: int = 10, others: int = 3) -> Table:
    """The first few broken, fixed and flaky cases, with their tries."""
    rows, left_out = [], []
    if cases := metric.cases:
        for word, found, most in (
            ("broken", cases.broken, broken),
            ("fixed", cases.fixed, others),
            ("flaky", cases.flaky, others),
        ):
            rows += [[word, case.case_id, case.text] for case in found.cases[:most]]
            if more := found.count - len(found.cases[:most]):
                left_out.append(f"{more:,} more {word}")
    tries = "Scores" if metric.kind == "score" else "Tries passed"
    if metric.kind == "pass_fail" and metric.better == "lower":
        tries = "Tries that failed"
    return Table(["State", "Case", tries], rows, f"And {', '.join(left_out)}." if left_out else "")


def groups_by_tag(metric: Metric) -> list[list[Group]]:
    """The groups of each tag, the worst first."""
    return [list(groups) for _, groups in groupby(metric.groups, key=lambda group: group.tag)]


def worst_groups(groups: list[Group], most: int) -> list[Group]:
    """The first few, in order. Those that are shown to be worse are the last to be left out."""
    ranked = sorted(range(len(groups)), key=lambda index: groups[index].movement != "worse")
    return [groups[index] for index in sorted(ranked[:most])]


def group_table(metric: Metric, groups: list[Group], most: int = 25) -> Table:
    """One tag's worst groups."""
    shown = worst_groups(groups, most)
    rest = len(groups) - len(shown)
    rows = [
        [
            group.value or "(none)",
            group.text,
            f"{group.paired:,}" + f" ({group.missing:,} missing)" * bool(group.missing),
            *([direction(group.movement, group.estimate, metric)] if group.movement else []),
        ]
        for group in shown
    ]
    order = "worst" if metric.better else "highest"
    headers = [f"By {groups[0].tag}, {order} first", figure_name(metric), "Cases"]
    summary = f"And {counted(rest, 'more group')}" if rest else ""
    if (worse := sum(group.movement == "worse" for group in groups) - most) > 0:
        summary += f", of which {worse:,} got worse"
    summary += ". The JSON report has them all." * bool(rest)
    return Table(headers + ["Reading"] * metric.is_change, rows, summary)


def figure_name(metric: Metric) -> str:
    """What the criterion's main figure is."""
    if metric.kind == "amount":
        return "Typical change" if metric.is_change else "Median"
    if metric.kind == "preference":
        return "Wins less losses"
    return "Change" if metric.is_change else "Mean"
