"""The lines of a report about its rules."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from oloproof_core.errors import counted
from oloproof_core.wording.reports import direction, listed

if TYPE_CHECKING:
    from oloproof_core.report.results import Decision, Metric, Report, Skipped

OUTCOMES = {
    "PASS": "established",
    "FAIL": "failed",
    "INSUFFICIENT_EVIDENCE": "not established",
    "MANUAL_REVIEW": "needs a person's review",
}


class Explained(NamedTuple):
    """The decisions to spell out, the others, and a sentence on each rule that has others."""

    shown: list[Decision]
    others: list[Decision]
    summaries: list[str]


def outcome(decision: Decision) -> str:
    """Its state in plain words. A test or a count that passes establishes nothing further."""
    return "passed" if decision.state == "PASS" and not decision.goal else OUTCOMES[decision.state]


def group_of(decision: Decision | Skipped) -> str:
    """The tags of a decision's cases, as in `language=de`. Empty if it reads every case."""
    return ",".join(
        f"{tag}={'|'.join(value or '(none)' for value in values)}"
        for tag, values in getattr(decision, "where", {}).items()
    )


def rule_title(decision: Decision | Skipped, report: Report, *, criterion: bool = True) -> str:
    """The rule's id, with whatever tells this decision from others of that id.

    Pass `criterion=False` where the criterion is named beside it anyway.
    """
    group = group_of(decision)
    title = f"{decision.rule}[{group}]" if group else decision.rule
    siblings: list[Decision | Skipped] = [*report.decisions, *report.not_decided]
    if criterion and any(d.rule == decision.rule and d.metric != decision.metric for d in siblings):
        title += f" on {decision.metric}"
    return title + f" in {decision.policy}" * (len(report.policies) > 1)


def why(decision: Decision, report: Report) -> str:
    """The rule's terms, reason and advice, with its own figures where they are not the metric's."""
    metric = report.metric(decision.metric)
    scope = [
        *([f"for {decision.statistic}"] if decision.statistic else []),
        *(["by people's labels"] if decision.basis == "people" else []),
        *(["in this group"] if decision.where else []),
        *([f"on cases matching {decision.cases}"] if decision.cases is not None else []),
        *(["for the candidate alone"] if metric.is_change and not decision.compares else []),
    ]
    if not scope and len(report.policies) > 1 and decision.text != metric.text:
        scope = ["under this policy's settings"]
    own = (
        f"{decision.text} {' '.join(scope)} ({counted(decision.support, 'case')})." if scope else ""
    )
    terms = f"With {decision.terms}:" if decision.terms else ""
    said = decision.explanation or decision.reason
    return " ".join(filter(None, [terms, own, said, decision.advice]))


def found_these_worse(decision: Decision) -> bool:
    """Whether a test of these very cases failed. It gives the chance that noise would do so."""
    return decision.compares and decision.by_scores == "FAIL" and "chance" in decision.figures


def reading(metric: Metric, report: Report, decision: Decision | None = None) -> str:
    """Which way a criterion went, or the change that a decision reads. Empty for one run."""
    movement = report.movement(decision) if decision else metric.movement
    tests = [decision] if decision else report.decisions
    if movement == "unclear" and any(
        d.metric == metric.criterion and found_these_worse(d) and (decision or not d.where)
        for d in tests
    ):
        return "worse on these cases"
    return direction(movement, (decision or metric).estimate, metric)


def explained(report: Report, most: int = 5, criterion: str | None = None) -> Explained:
    """At most so many decisions of each rule, which may have one for each group or criterion."""
    of_rule = defaultdict(list)
    for decision in report.decisions:
        if criterion in (None, decision.metric):
            of_rule[decision.policy, decision.rule].append(decision)
    found = Explained([], [], [])
    for (policy, rule), decisions in of_rule.items():
        decisions.sort(key=lambda decision: _urgency(decision, report), reverse=True)
        found.shown.extend(decisions[:most])
        if rest := decisions[most:]:
            found.others.extend(rest)
            title = rule + f" in {policy}" * (len(report.policies) > 1)
            found.summaries.append(f"{title} has {_summary(rest, report)}")
    return found


def held_by(report: Report) -> str:
    """The rules that block. Every one that shows a loss is named, and comes first."""
    blocking = [decision for decision in report.decisions if decision.blocks]
    losing = [rule_title(d, report) for d in blocking if _shows_loss(d, report)]
    named = {d.rule for d in blocking if _shows_loss(d, report)}
    others = list(dict.fromkeys(d.rule for d in blocking if d.rule not in named))
    if not losing:
        return f"Held by {listed(others)}." if others else ""
    also = f" Also held by {listed(others)}." if others else ""
    return f"The scores count against {listed(losing, most=len(losing))}.{also}"


def not_decided(report: Report) -> list[str]:
    """The ids of the rules that need two runs, where there was one."""
    return list(dict.fromkeys(skipped.rule for skipped in report.not_decided))


def _shows_loss(decision: Decision, report: Report) -> bool:
    failed = "FAIL" in (decision.state, decision.by_scores)
    return failed or report.movement(decision) == "worse"


def _urgency(decision: Decision, report: Report) -> tuple[bool, ...]:
    failed = decision.by_scores == "FAIL"
    return failed, _shows_loss(decision, report), decision.blocks, decision.state != "PASS"


def _summary(decisions: Sequence[Decision], report: Report) -> str:
    states = Counter(map(outcome, decisions))
    tally = ", ".join(f"{count:,} {state}" for state, count in states.items())
    losing = [f"{d.metric} {group_of(d)}".strip() for d in decisions if _shows_loss(d, report)]
    named = f" The scores count against {listed(losing, most=len(losing))}." if losing else ""
    return f"{counted(len(decisions), 'more decision')}: {tally}.{named}"
