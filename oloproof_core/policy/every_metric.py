"""Spells out a rule with `metric: "*"`, once for each criterion."""

from oloproof_core.policy.rule import EVERY_METRIC, Rule
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Run


def for_each_metric(policy: Policy, baseline: Run) -> Policy:
    """The baseline's criteria count, so that a candidate cannot pass by dropping one."""
    names = [c.name for c in baseline.criteria.values() if c.kind in ("pass_fail", "score")]
    rules: list[Rule] = []
    for rule in policy.rules:
        if rule.metric != EVERY_METRIC:
            rules.append(rule)
        elif names:
            rules += (rule.model_copy(update={"metric": name}) for name in names)
        else:
            raise policy.rule_error(rule, "metric", "the files have no pass/fail or score metric.")
    return policy.model_copy(update={"rules": tuple(rules)})
