"""What would settle a rule."""

from oloproof_core.errors import counted
from oloproof_core.gate.advice import Advisor, Needs
from oloproof_core.gate.evidence import Evidence
from oloproof_core.policy.rule import Rule
from oloproof_core.scores.run import Criterion
from oloproof_core.stats.goal import Goal
from oloproof_core.wording.figures import Units


def advise(needs: Needs, rule: Rule, evidence: Evidence, goal: Goal | None) -> str:
    """The size of a fresh sample, or why there is none."""
    amount = Units.of(evidence.criterion, rule.compares).apart(needs.truth, goal or ())
    if needs.cases:
        sample = counted(needs.cases, "labelled " * (rule.basis == "people") + needs.unit)
        return f"If {amount} is true, a fresh sample of about {sample} passes {_often(needs)}."
    subject = f"the {'assumed effect' if needs.assumed else 'estimate'}, {amount},"
    match needs.obstacle:
        case "no_goal":
            return "This rule has no target for one interval, so there is no sample size to plan."
        case "missing_cases" if rule.basis == "people":
            return missing_labels(evidence.criterion)
        case "missing_cases":
            return "More cases cannot help while so many are missing. Score those first."
        case "too_few_to_plan":
            return f"It has only {counted(needs.have, needs.unit)}, too few to plan from. Add more."
        case "wrong_side":
            return f"More cases cannot help it pass: {subject} is not on the passing side."
    return f"More cases cannot help: {subject} is too close to call with a billion."


def detectable(advisor: Advisor, needs: Needs, smallest: float | None) -> str | None:
    """The smallest effect that today's cases can show."""
    if advisor.goal is None:
        return None
    today = f"Today's {counted(needs.have, needs.unit)}"
    if smallest is None:
        return f"{today} cannot reliably show an effect of any size."
    units = Units.of(advisor.evidence.criterion, advisor.rule.compares)
    amount = units.apart(advisor.edge + advisor.side * smallest, [advisor.edge])
    if advisor.rule.compares and any(advisor.goal):
        return f"{today} can tell a true change of {amount} or better from zero, {_often(needs)}."
    what = "a true change" if advisor.rule.compares else "a pass at a true value"
    return f"{today} can show {what} of {amount} or better, {_often(needs)}."


def missing_labels(criterion: Criterion) -> str:
    """For a rule on people's labels that lacks some."""
    if criterion.kind == "score":
        return "Sampled cases lack a person's score; pass or fail will not do. Score those first."
    return "People's labels are missing for sampled cases. Label those first."


def _often(needs: Needs) -> str:
    return f"{100 * needs.power:.10g}% of the time"
