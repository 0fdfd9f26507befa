"""The check of a rule: well-formed, repeatable decisions that rest on evidence."""

from collections.abc import Sequence

from oloproof_core.api.compare import compare
from oloproof_core.errors import OloproofError
from oloproof_core.policy.settings import Policy, load_policy
from oloproof_core.registry import PluginError
from oloproof_core.report.results import Decision
from oloproof_core.testing.verdicts import checking, require

_Verdicts = Sequence[bool | None]

_IGNORES_MISSING = "it passes, though the missing cases could change that. Decide on the bounds."
_HALF = [True, False] * 100
_CANDIDATES: dict[str, _Verdicts] = {
    "better": [True] * 200,
    "worse": [False] * 200,
    "same": _HALF,
    "some_missing": [True] * 150 + [None] * 50,
    "most_missing": [True] * 20 + [None] * 180,
    "all_missing": [None] * 200,
    "one_case": [True],
}


def check_rule(kind: str, /, **options: object) -> dict[str, Decision]:
    """Check a rule with these policy options, and return its decisions for your own assertions.

    The baseline passes half of 200 cases, with ids `a-0`, `b-1`, `c-2`, `a-3` and so on. The keys
    are the candidates: better, worse, same, some_missing, most_missing, all_missing and one_case.
    One that the rule's `check` refuses is left out.
    """
    with checking("rule", kind):
        rule = {"id": "checked", "kind": kind, "metric": "correct", **options}
        policy = load_policy({"require_validated_evaluators": False, "rules": [rule]})
        strict = policy.rules[0].model_config.get("extra") == "forbid"
        require(strict, "it accepts unknown keys, so a misspelt option would go unnoticed.")
        decisions, refusal = {}, None
        for name, candidate in _CANDIDATES.items():
            try:
                decisions[name] = _decide(policy, candidate)
            except OloproofError as error:
                if isinstance(error.__cause__ or error, PluginError):
                    raise
                refusal = error
        require(decisions, f"it refuses every sample: {refusal}")
        for name, decision in reversed(decisions.items()):
            again = _decide(policy, _CANDIDATES[name])
            require(again == decision, f"{name}: asked twice, it answers differently.")
            _check_goal(name, decision)
            by_estimate = decision.reason == "missing_cases_change_outcome"
            require(not by_estimate, f"{name}: {_IGNORES_MISSING}")
            if decision.state == "PASS" and None in _CANDIDATES[name]:
                _check_missing_cases(policy, name)
    return decisions


def _decide(policy: Policy, candidate: _Verdicts) -> Decision:
    before, after = (
        [
            {"case_id": f"{'abc'[number % 3]}-{number}", "criterion": "correct", "passed": passed}
            for number, passed in enumerate(verdicts)
        ]
        for verdicts in (_HALF[: len(candidate)], candidate)
    )
    return compare(before, after, policy=policy, judges=None).decisions[0]


def _check_missing_cases(policy: Policy, name: str) -> None:
    for unseen in (False, True):
        completed = [unseen if passed is None else passed for passed in _CANDIDATES[name]]
        require(_decide(policy, completed).state == "PASS", f"{name}: {_IGNORES_MISSING}")


def _check_goal(name: str, decision: Decision) -> None:
    if decision.goal is not None and decision.state == "PASS":
        (low, high), (lower, upper) = decision.goal, decision.bounds
        require(
            (low is None or low <= lower) and (high is None or upper <= high),
            f"{name}: it passes with an interval outside its own goal.",
        )
