"""Turns rules' rulings into verdicts and an exit status. No rule can opt out of what is here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Literal, NamedTuple

from oloproof_core.gate.advice import Advisor, Needs
from oloproof_core.gate.context import Context
from oloproof_core.gate.evidence import Evidence, NoGuarantee
from oloproof_core.gate.review import ReviewReason, review_by_cases
from oloproof_core.interface import Step
from oloproof_core.judges.next_steps import steps_for_people
from oloproof_core.policy.rule import Rule, Ruling, State
from oloproof_core.stats.goal import Goal
from oloproof_core.stats.together import holm, shared_level

if TYPE_CHECKING:
    from oloproof_core.gate.label_review import LabelReview

Unfit = Literal[
    "approximate_method_not_allowed",
    "evaluator_not_validated",
    "evaluator_below_policy_bar",
    "insufficient_support",
    "missingness_exceeds_policy",
    "no_cases_in_stage",
    "needs_last_stage",
]
Outcome = Literal["ALLOW", "WARN", "BLOCK"]
ExitCode = Literal[0, 1, 3, 4]

_UNTRUSTED = (
    "approximate_method_not_allowed",
    "evaluator_not_validated",
    "evaluator_below_policy_bar",
)


class Verdict(NamedTuple):
    """The facts of one rule's decision."""

    context: Context
    rule: Rule
    evidence: Evidence
    goal: Goal | None
    alone: Ruling
    """What the rule itself answered."""
    unfit: Unfit | None = None
    """Why the evidence may not decide the rule, whatever it shows."""
    review: ReviewReason | None = None
    """Why a PASS waits for a person."""
    by_labels: LabelReview | None = None
    """What people's labels say against it."""
    needs: Needs | None = None
    steps: Sequence[Step] = ()

    @property
    def state(self) -> State:
        """The state after the core's checks."""
        if self.by_labels:
            return self.by_labels.state
        if self.unfit:
            return "INSUFFICIENT_EVIDENCE"
        return "MANUAL_REVIEW" if self.review else self.alone.state

    @property
    def reason(self) -> str:
        """The code for that state."""
        if self.by_labels:
            return self.by_labels.reason
        return self.unfit or self.review or self.alone.reason

    @property
    def hides_failure(self) -> bool:
        """What cannot be trusted to pass a release must not hide a regression either."""
        return self.alone.state == "FAIL" and self.unfit is not None

    @property
    def awaits_cases(self) -> bool:
        """Whether a later stage could settle it."""
        short = self.unfit is not None and self.unfit not in _UNTRUSTED
        return self.context.is_early and (short or self.alone.state == "INSUFFICIENT_EVIDENCE")

    @property
    def blocks(self) -> bool:
        """Whether it holds the release, under its own policy."""
        blocking = self.context.policy.blocking
        # A rule that could still fail at a later stage must not let the release through now.
        may_fail = self.hides_failure or self.awaits_cases
        return self.state in blocking or (may_fail and "FAIL" in blocking)


def decide(context: Context) -> list[Verdict]:
    """A verdict for each rule that these runs can decide."""
    context.check_decidable()
    verdicts = []
    for _, spelt_out in groupby(context.rules, key=lambda rule: rule.id):
        rules = list(spelt_out)
        for rule, level in zip(rules, _levels(context, rules), strict=True):
            verdicts.append(_with_advice(_decide(context, rule, level)))
    if all(verdict.unfit == "approximate_method_not_allowed" for verdict in verdicts):
        raise context.policy.error(
            ("interval",),
            f"no rule can be decided, because '{context.policy.interval}' has no guarantee. "
            "Remove this setting, or set allow_approximate_methods: true.",
        )
    return verdicts


def outcome(verdicts: Sequence[Verdict]) -> tuple[Outcome, ExitCode]:
    """The worst outcome stands, whichever policy it comes from."""
    blocking = {verdict.state for verdict in verdicts if verdict.blocks}
    if "FAIL" in blocking:
        return "BLOCK", 1
    if blocking:
        return "BLOCK", 4 if "MANUAL_REVIEW" in blocking else 3
    warns = any(verdict.state in verdict.context.policy.warn_on for verdict in verdicts)
    return "WARN" if warns else "ALLOW", 0


def is_settled(verdicts: Sequence[Verdict]) -> bool:
    """Whether running a further stage would be wasted: a rule has failed, or none awaits cases."""
    return has_failed(verdicts) or not any(verdict.awaits_cases for verdict in verdicts)


def has_failed(verdicts: Sequence[Verdict]) -> bool:
    """Whether a rule blocks on a FAIL, which no further case can undo."""
    return any(verdict.blocks and verdict.alone.state == "FAIL" for verdict in verdicts)


def _levels(context: Context, rules: Sequence[Rule]) -> list[float]:
    """The level for each decision of one written rule."""
    if len(rules) == 1 or not rules[0].shares_alpha:
        return [context.level] * len(rules)

    def fails(index: int, level: float) -> bool:
        evidence = replace(context.evidence(rules[index]), level=level)
        return context.ask(rules[index], evidence).state == "FAIL"

    failing = holm(range(len(rules)), context.level, fails)
    rest = shared_level(context.level, len(rules) - len(failing))
    return [failing.get(index, rest) for index in range(len(rules))]


def _decide(context: Context, rule: Rule, level: float) -> Verdict:
    evidence, goal = replace(context.evidence(rule), level=level), context.goal(rule)
    strict = replace(evidence, needs_guarantee=not context.policy.allow_approximate_methods)
    unfit: Unfit | None
    try:
        alone, unfit = context.ask(rule, strict), _unfit(context, rule, evidence)
    except NoGuarantee:
        alone, unfit = context.ask(rule, evidence), "approximate_method_not_allowed"
    if not context.has_started(rule):
        alone, unfit = Ruling.undecided("no_cases_in_stage"), "no_cases_in_stage"
    elif context.is_early and alone.state == "PASS" and not _passes_early(rule, evidence):
        alone, unfit = Ruling.undecided("needs_last_stage"), unfit or "needs_last_stage"
    verdict = Verdict(context, rule, evidence, goal, alone, unfit)
    if verdict.state == "PASS":
        verdict = verdict._replace(review=review_by_cases(context, rule, evidence))
    if context.involves_people(rule):
        from oloproof_core.gate.label_review import review_by_labels

        if by_labels := review_by_labels(context, rule, evidence, passes=verdict.state == "PASS"):
            return verdict._replace(by_labels=by_labels, steps=by_labels.steps)
    if verdict.state == "PASS" and rule.requires_manual_review:
        return verdict._replace(review="policy_requires_review")
    return verdict


def _passes_early(rule: Rule, evidence: Evidence) -> bool:
    """A total has no interval, so part of the suite says nothing of the bill."""
    return rule.passes_early and evidence.statistic.total is None


def _unfit(context: Context, rule: Rule, evidence: Evidence) -> Unfit | None:
    judge = context.judges[rule.metric]
    if context.policy.require_validated_evaluators and rule.basis == "judge" and not judge.trusted:
        below_bar = judge.status == "below_policy_bar"
        return "evaluator_below_policy_bar" if below_bar else "evaluator_not_validated"
    if evidence.scored < rule.min_support:
        return "insufficient_support"
    if evidence.missing / (evidence.scored + evidence.missing) > rule.max_missing_fraction:
        return "missingness_exceeds_policy"
    return None


def _with_advice(verdict: Verdict) -> Verdict:
    context, rule = verdict.context, verdict.rule
    if verdict.by_labels:
        return verdict
    if (
        verdict.goal is not None
        and not context.is_early
        and verdict.alone.state == "INSUFFICIENT_EVIDENCE"
    ):
        verdict = verdict._replace(needs=Advisor(context, rule).needs())
    undecided = verdict.state == "INSUFFICIENT_EVIDENCE"
    if undecided and rule.basis == "people" and verdict.evidence.missing:
        steps = steps_for_people(context.runs_read_by(rule), rule.metric, context.histories)
        verdict = verdict._replace(steps=steps)
    return verdict
