"""Turns rules' rulings into decisions and an exit status. No rule can opt out of what is here."""

from collections.abc import Mapping, Sequence

from oloproof_core.errors import counted
from oloproof_core.gate.advice import Advisor, missing_labels
from oloproof_core.gate.context import Scene
from oloproof_core.gate.evidence import Evidence
from oloproof_core.gate.review import undercut
from oloproof_core.judges.suggestions import commands_for_people
from oloproof_core.policy.rule import Rule, Ruling
from oloproof_core.policy.settings import Policy
from oloproof_core.report.judge_results import JudgeStanding
from oloproof_core.report.results import Decision, Gate
from oloproof_core.stats.observations import Estimate
from oloproof_core.wording.figures import Units

_APPROXIMATE = "approximate_method_not_allowed"
_UNTRUSTED = ("evaluator_not_validated", "evaluator_below_policy_bar")


def decide_all(scene: Scene, judges: Mapping[str, JudgeStanding]) -> list[Decision]:
    scene.check_decidable()
    decisions = [_decide(scene, rule, judges[rule.metric]) for rule in scene.rules]
    if all(decision.reason == _APPROXIMATE for decision in decisions):
        raise scene.policy.error(
            ("interval",),
            f"no rule can be decided, because '{scene.policy.interval}' has no guarantee. Use "
            "gaffke or betting, or set allow_approximate_methods: true.",
        )
    return decisions


def gate(decisions: Sequence[Decision], policy: Policy) -> Gate:
    blocking = {decision.state for decision in decisions if decision.blocks}
    if "FAIL" in blocking:
        return Gate(outcome="BLOCK", exit_code=1)
    if blocking:
        return Gate(outcome="BLOCK", exit_code=4 if "MANUAL_REVIEW" in blocking else 3)
    warns = any(decision.state in policy.warn_on for decision in decisions)
    return Gate(outcome="WARN" if warns else "ALLOW", exit_code=0)


def _decide(scene: Scene, rule: Rule, judge: JudgeStanding) -> Decision:
    evidence = scene.evidence(rule)
    alone = scene.ask(rule, evidence)
    ruling = _unfit(scene.policy, rule, evidence, judge) or alone
    commands: Sequence[str] = ()
    if ruling.state == "PASS" and (review := undercut(scene, rule, evidence)):
        ruling, commands = review
    # What cannot be trusted to pass a release must not be able to hide a regression either.
    hides_failure = alone.state == "FAIL" and ruling.reason in (*_UNTRUSTED, _APPROXIMATE)
    if hides_failure:
        explanation = f"{ruling.explanation} By the scores alone, the rule would FAIL."
        ruling = ruling.model_copy(update={"explanation": explanation})
    goal = scene.goal(rule)
    open_on_evidence = goal is not None and alone.state == "INSUFFICIENT_EVIDENCE"
    plan = Advisor(scene, rule).plan() if open_on_evidence else None
    advice = plan.advice if plan else None
    if rule.basis == "people" and ruling.state == "INSUFFICIENT_EVIDENCE" and evidence.missing:
        advice = missing_labels(evidence.criterion)
        commands = commands_for_people(scene.runs_read_by(rule), rule.metric, scene.histories)
    seen = scene.observations(rule)
    shown = Estimate(seen.mean, *seen.interval(scene.method, evidence.level)[:2])
    blocking = scene.policy.blocking
    return Decision(
        rule=rule.id,
        metric=rule.metric,
        kind=rule.kind,
        state=ruling.state,
        reason=ruling.reason,
        explanation=ruling.explanation,
        advice=advice,
        cases_needed=plan.cases_needed if plan else None,
        commands=list(commands),
        blocks=ruling.state in blocking or (hides_failure and "FAIL" in blocking),
        compares=rule.compares,
        basis=rule.basis,
        cases=rule.cases,
        estimate=shown.estimate,
        lower=shown.lower,
        upper=shown.upper,
        text=Units.of(evidence.criterion, rule.compares).interval(shown, goal or ()),
        goal=goal,
        support=evidence.scored,
        missing=evidence.missing,
    )


def _unfit(policy: Policy, rule: Rule, evidence: Evidence, judge: JudgeStanding) -> Ruling | None:
    """Why this evidence may not decide the rule at all, whatever it shows."""
    cases = evidence.scored + evidence.missing
    if not policy.allow_approximate_methods and not evidence.guaranteed:
        reason = _APPROXIMATE
        why = f"The method '{policy.interval}' has no guarantee, so it may report but not decide."
    elif policy.require_validated_evaluators and rule.basis == "judge" and not judge.trusted:
        reason = _UNTRUSTED[judge.status == "below_policy_bar"]
        why = "Its judge is not validated against people."
        if judge.status == "below_policy_bar":
            why = "Its judge was validated, but not to this policy's bar."
    elif evidence.scored < rule.min_support:
        reason = "insufficient_support"
        why = f"It has {counted(evidence.scored, 'scored case')} and needs {rule.min_support:,}."
    elif evidence.missing / cases > rule.max_missing_fraction:
        reason = "missingness_exceeds_policy"
        why = (
            f"{evidence.missing:,} of {counted(cases, 'case')} are missing, and it allows "
            f"{100 * rule.max_missing_fraction:g}%. Score the missing ones."
        )
    else:
        return None
    return Ruling.undecided(reason, why)
