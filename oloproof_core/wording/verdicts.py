"""Why a rule is in its state, and what it asks for."""

from oloproof_core.errors import counted
from oloproof_core.gate.decide import Verdict
from oloproof_core.interface import command
from oloproof_core.policy.rule import Rule
from oloproof_core.wording.advice import advise, missing_labels
from oloproof_core.wording.figures import Units


def explanation(verdict: Verdict) -> str:
    """The rule's own sentence, unless the core overrode its answer."""
    if not verdict.by_labels and (verdict.unfit or verdict.review):
        hidden = " By the scores alone, the rule would FAIL." * verdict.hides_failure
        return _override(verdict) + hidden
    if verdict.context.involves_people(verdict.rule):
        from oloproof_core.wording.label_review import explanation_with_labels

        return explanation_with_labels(verdict)
    return verdict.alone.explanation


def advice(verdict: Verdict) -> str | None:
    """What would settle an undecided rule."""
    rule, evidence = verdict.rule, verdict.evidence
    if verdict.state != "INSUFFICIENT_EVIDENCE" or verdict.by_labels:
        return None
    if rule.basis == "people" and evidence.missing:
        return missing_labels(evidence.criterion)
    if verdict.awaits_cases:
        return f"Run the next stage: {command('scores next')} lists its cases."
    if verdict.alone.state != "INSUFFICIENT_EVIDENCE":
        return None
    sentences = []
    baseline = evidence.sample.baseline
    if new := int((baseline.given == 0).sum()) if baseline else 0:
        sentences.append(
            f"Only the candidate has {counted(new, 'case')}, and they count at their worst. To "
            "compare the others alone, set `new_cases: leave_out`."
        )
    elif verdict.needs:
        sentences.append(advise(verdict.needs, rule, evidence, verdict.goal))
        if verdict.needs.cases and rule.passes_early and not verdict.context.policy.stages:
            sentences.append("With `stages`, a run can stop sooner.")
    if short := max(((s.given > 0) & (s.given < s.counts)).sum() for s in evidence.sample.sides):
        sentences.append(
            f"Tries are missing from {counted(int(short), 'case')}. If some cases get more tries "
            "on purpose, set `tries_per_case: as_given`."
        )
    return " ".join(sentences) or None


def terms(verdict: Verdict) -> str:
    """The rule's own numbers, such as `margin 5.0 points`."""
    units = Units.of(verdict.evidence.criterion, verdict.rule.compares)
    amounts = {abs(end) for end in verdict.goal or () if end is not None}
    return ", ".join(
        f"{key} {units.exact(value) if abs(value) in amounts else f'{value:.15g}'}"
        for key, value in verdict.rule.own_options.items()
        if isinstance(value, int | float) and not isinstance(value, bool)
    )


def statistic_name(rule: Rule) -> str | None:
    """What the rule reads, where that is not the criterion's usual figure."""
    return (
        str(rule.tries) if rule.tries else quantile_name(rule.quantile) if rule.quantile else None
    )


def quantile_name(share: float) -> str:
    """`median`, or such as `p95`."""
    return "median" if share == 0.5 else f"p{100 * share:.10g}"


def _override(verdict: Verdict) -> str:
    rule, evidence = verdict.rule, verdict.evidence
    match verdict.unfit or verdict.review:
        case "approximate_method_not_allowed":
            method = verdict.context.policy.interval
            return f"The method '{method}' has no guarantee, so it may report but not decide."
        case "evaluator_not_validated":
            return "Its judge is not validated against people."
        case "evaluator_below_policy_bar":
            return "Its judge was validated, but not to this policy's bar."
        case "insufficient_support":
            return (
                f"It has {counted(evidence.scored, 'scored case')} and needs {rule.min_support:,}."
            )
        case "missingness_exceeds_policy":
            cases = counted(evidence.scored + evidence.missing, "case")
            return (
                f"{evidence.missing:,} of {cases} are missing, and it allows "
                f"{100 * rule.max_missing_fraction:g}%. Score the missing ones."
            )
        case "no_cases_in_stage":
            return "This stage holds none of its cases."
        case "needs_last_stage":
            return "It has not failed so far, but it can pass only on the whole suite."
        case "total_changes_outcome" if total := evidence.statistic.total:
            if lacking := total.lacking:
                return (
                    f"The typical change passes, but the candidate lacks an amount for "
                    f"{counted(lacking, 'case')}, which could be the largest. Look at those."
                )
            change = Units.of(evidence.criterion, True).amount(total.change)
            return (
                f"The typical change passes, but the change in the total ({change}) would not. "
                "Look at the cases that rose most."
            )
        case "missing_cases_change_outcome":
            return (
                "It passes on the estimate, which leaves out missing cases that could change that. "
                "Score them, or have the rule decide on the bounds."
            )
        case "cluster_sizes_change_outcome":
            plain = evidence.statistic.unclustered().estimate
            mean = Units.of(evidence.criterion, rule.compares).amount(plain)
            return (
                f"It passes with each cluster counted once, but the plain mean over cases ({mean}, "
                "with any missing ones at their worst) would not. Look at the largest clusters."
            )
    return "It passes, and the policy asks a person to confirm."
