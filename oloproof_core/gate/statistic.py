"""Picks the statistic that a rule, or a report, reads for a kind of criterion."""

from oloproof_core import stats
from oloproof_core.errors import OloproofError
from oloproof_core.policy.direction import required_direction
from oloproof_core.policy.rule import Rule
from oloproof_core.policy.settings import installed_rules
from oloproof_core.scores.run import KIND_NAMES, Criterion, Kind
from oloproof_core.stats.statistic import Mean, Statistic
from oloproof_core.stats.tries import Sample


def usual_statistic(criterion: Criterion, sample: Sample) -> Statistic:
    """The mean, except for an amount, whose mean no method can bound."""
    if criterion.kind != "amount":
        return Mean(sample)
    return stats.TypicalChange(sample) if sample.baseline else stats.Quantile(sample, 0.5)


def statistic_for(rule: Rule, criterion: Criterion, sample: Sample) -> Statistic:
    """What the rule's options ask for, or an error that shows a rule that suits the criterion."""
    if problem := _misfit(rule, criterion):
        metric = f"this metric is {KIND_NAMES[criterion.kind]}"
        raise OloproofError(f"{problem}, and {metric}.{_examples(criterion.kind)}")
    if rule.tries:
        return stats.PassesOf(sample, *rule.tries, good=required_direction(criterion) == "higher")
    if rule.quantile:
        return (stats.QuantileChange if sample.baseline else stats.Quantile)(sample, rule.quantile)
    return usual_statistic(criterion, sample)


def _misfit(rule: Rule, criterion: Criterion) -> str | None:
    kind = criterion.kind
    if kind not in rule.kinds or (kind == "preference" and not rule.compares):
        return f"the rule {rule.kind} is not for this kind of metric"
    if rule.tries and kind != "pass_fail":
        return "`tries` needs a pass/fail metric"
    if rule.quantile and kind not in ("score", "amount"):
        return "`quantile` needs a score or an amount"
    if kind == "amount" and rule.basis == "people":
        return "people label no amounts"
    if kind == "amount" and not rule.compares and not rule.quantile:
        return "a rule on one run's amounts needs `quantile`"
    return None


def _examples(kind: Kind) -> str:
    found = [
        f"{{kind: {name}{options and ', '}{options}}}"
        for name, rule in installed_rules().items()
        if (options := getattr(rule, "examples", {}).get(kind)) is not None
    ]
    return f" A rule for it: {' or '.join(found)}." if found else ""
