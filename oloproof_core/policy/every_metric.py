"""Spells out a rule with `metric: "*"`, once for each criterion."""

from oloproof_core.errors import quote_name
from oloproof_core.policy.rule import EVERY_METRIC, Rule
from oloproof_core.policy.settings import Policy
from oloproof_core.scores.run import Run

_SAYS_SCORE = {"score", "scores", "rating", "grade", "quality", "stars", "correct", "passed"}
_COUNTS_OR_DESCRIBES = {
    *("n", "num", "number", "count", "calls", "requests", "steps", "turns", "retries", "attempts"),
    *("len", "length", "size", "words", "chars", "characters", "bytes", "lines", "token", "tokens"),
    *("time", "timestamp", "date", "year", "at", "ms", "seconds", "latency", "duration", "cost"),
    *("difficulty", "priority", "weight", "index", "idx", "code", "category", "split", "k"),
}


def for_each_metric(policy: Policy, baseline: Run) -> Policy:
    """The baseline's criteria count, so that a candidate cannot pass by dropping one."""
    names = [c.name for c in baseline.criteria.values() if c.kind in ("pass_fail", "score")]
    rules: list[Rule] = []
    for rule in policy.rules:
        if rule.metric != EVERY_METRIC:
            rules.append(rule)
        elif unscaled := unscaled_scores(baseline):
            problem = (
                f'"*" means every score, and {quote_name(unscaled[0])} was not imported. '
                "Import it, or name each metric in a rule of its own."
            )
            notes = [baseline.left_out[name] for name in unscaled]
            raise policy.rule_error(rule, "metric", "\n".join([problem, *notes]))
        elif names:
            rules += (rule.model_copy(update={"metric": name}) for name in names)
        else:
            raise policy.rule_error(rule, "metric", "the files have no pass/fail or score metric.")
    return policy.model_copy(update={"rules": tuple(rules)})


def unscaled_scores(run: Run) -> list[str]:
    """Numbers that were left out for want of a scale, unless their name shows they are no score."""

    def may_be_a_score(name: str) -> bool:
        words = set(name.split("_"))
        return bool(words & _SAYS_SCORE) or not words & _COUNTS_OR_DESCRIBES

    return list(filter(may_be_a_score, run.unscaled))
