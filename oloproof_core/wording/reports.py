"""The lines of a report about one criterion, rule or judge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oloproof_core.errors import counted
from oloproof_core.interface import current

if TYPE_CHECKING:
    from oloproof_core.report.judge_results import JudgeStanding
    from oloproof_core.report.results import Decision, Metric, Report

OUTCOMES = {
    "PASS": "established",
    "FAIL": "failed",
    "INSUFFICIENT_EVIDENCE": "not established",
    "MANUAL_REVIEW": "needs a person's review",
}


def listed(names: Sequence[str], total: int | None = None, most: int = 5) -> str:
    """Names as `a, b and 3 more`."""
    more = (total or len(names)) - len(names[:most])
    words = [*names[:most], f"{more:,} more"] if more else list(names)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counts(metric: Metric) -> str:
    """How many cases are counted, missing and excluded."""
    known = f"{metric.scored} scored" if metric.paired is None else f"{metric.paired} paired"
    return f"{known} · {metric.missing} missing · {metric.excluded} excluded"


def means(metric: Metric) -> str:
    """The baseline's and the candidate's figure, over the same cases."""
    return f"{metric.amount(metric.baseline_mean)} → {metric.amount(metric.candidate_mean)}"


def moves(metric: Metric) -> str:
    """How many cases went each way."""
    if metric.better is None:
        return f"{metric.rose:,} rose, {metric.fell:,} fell, {metric.unchanged:,} stayed"
    return (
        f"{metric.improved:,} improved, {metric.worsened:,} worsened, {metric.unchanged:,} stayed"
    )


def how_counted(metric: Metric) -> list[str]:
    """What a reader must know to read the figure, where there is anything."""
    facts = ["Lower is better."] if metric.better == "lower" else []
    if metric.better is None:
        facts.append("Nothing says which way is better.")
    if len(set(metric.tries)) > 1:
        facts.append(
            f"A case has {counted(metric.tries[0], 'try', 'tries')} in the baseline and "
            f"{metric.tries[-1]:,} in the candidate. They are averaged, and each case counts once."
        )
    elif metric.repeats > 1:
        facts.append(f"{metric.repeats} tries a case are averaged, and each case counts once.")
    if metric.incomplete:
        facts.append(
            f"Tries missing from {counted(metric.incomplete, 'case')} are taken at their worst."
        )
    if metric.clusters is not None:
        over_cases = metric.amount(metric.mean_over_cases, change=metric.paired is not None)
        facts.append(
            f"This is a mean over {counted(metric.clusters, 'cluster')}, each counted once; "
            f"over cases it is {over_cases}."
        )
    return facts


def missing_cases(metric: Metric, most: int = 5) -> str:
    """The first few missing cases."""
    return f"Missing, and taken at their worst: {listed(metric.missing_ids, metric.missing, most)}."


def largest_drops(metric: Metric) -> str:
    """What to call the cases that moved most in the wrong direction."""
    return "Largest drops" if metric.better == "higher" else "Largest rises"


def rule_title(decision: Decision, report: Report) -> str:
    """The rule's id, with its policy where there are several."""
    return decision.rule + f" in {decision.policy}" * (len(report.policies) > 1)


def why(decision: Decision, report: Report) -> str:
    """The rule's terms, reason and advice, with its own figures where they are not the metric's."""
    scope = [
        *(["by people's labels"] if decision.basis == "people" else []),
        *([f"on cases matching {decision.cases}"] if decision.cases is not None else []),
        *(["for the candidate alone"] if report.compares and not decision.compares else []),
    ]
    if (
        not scope
        and len(report.policies) > 1
        and decision.text != report.metric(decision.metric).text
    ):
        scope = ["under this policy's settings"]
    own = (
        f"{decision.text} {' '.join(scope)} ({counted(decision.support, 'case')})." if scope else ""
    )
    terms = f"With {decision.terms}:" if decision.terms else ""
    said = decision.explanation or decision.reason
    return " ".join(filter(None, [terms, own, said, decision.advice]))


def judge_title(judge: JudgeStanding) -> str:
    """The criterion with its judges."""
    return (
        f"{judge.criterion}, judged by {listed(judge.judges)}" if judge.judges else judge.criterion
    )


def next_steps(report: Report, most: int = 3) -> list[str]:
    """What to do, in the user's interface, for the first few rules and judges."""
    ruled = {d.metric for d in report.decisions if d.basis == "judge"}
    recipes = [current().steps(d.steps) for d in report.decisions] + [
        current().steps(judge.steps)
        for judge in report.judges
        if judge.criterion in ruled or not report.gate
    ]
    distinct = dict.fromkeys(tuple(commands) for commands in recipes if commands)
    return [command for commands in list(distinct)[:most] for command in commands]


def asides(report: Report) -> list[str]:
    """Notes on what was not compared, excluded or left out."""
    lone = report.not_compared
    return [
        *([f"Not compared, being in one file only: {listed(lone, most=20)}."] if lone else []),
        *(
            f"Excluded by {policy.name}: {listed(policy.excluded_ids, policy.excluded, 20)}."
            for policy in report.policies
            if policy.excluded
        ),
        *report.notes,
    ]
