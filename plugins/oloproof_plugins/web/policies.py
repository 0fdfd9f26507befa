"""A policy as text: uploaded, or made from the small form."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from oloproof_core import OloproofError, Source, quote
from oloproof_core.kit import Policy, load_policy, suggest

RULE_FIELDS = ("rule", "metric", "amount", "lower_is_better", "trust_judge")


class RuleChoice(NamedTuple):
    title: str
    kind: str
    option: str | None
    """The key that takes the form's amount."""


RULES = {
    "superiority": RuleChoice("It got better", "superiority", None),
    "non_inferiority": RuleChoice("It is no worse than a margin", "non_inferiority", "margin"),
    "equivalence": RuleChoice("It stayed within a margin", "equivalence", "margin"),
    "min": RuleChoice("Its mean is at least…", "interval_threshold", "min"),
    "max": RuleChoice("Its mean is at most…", "interval_threshold", "max"),
    "max_failures": RuleChoice("At most so many cases fail", "observed_count", "max_failures"),
}


class PolicyText(NamedTuple):
    name: str
    text: str

    @classmethod
    def read(cls, source: Source) -> "PolicyText":
        load_policy(source)  # Refuses what is too large, or no policy, before it is kept.
        return cls(source.name, source.text())

    @property
    def file_name(self) -> str:
        return "policy.toml" if self.name.lower().endswith(".toml") else "policy.yaml"

    def load(self) -> Policy:
        return load_policy(Source(self.file_name, self.name, content=self.text.encode()))


def from_choices(choices: Mapping[str, Any], criteria: Sequence[str] = ()) -> PolicyText:
    """The chosen rule, on the chosen criterion or else on each of `criteria`."""
    rule, metric, amount = (str(choices.get(field, "")).strip() for field in RULE_FIELDS[:3])
    if not rule:
        raise OloproofError("pick a rule. To compare without one, leave its other fields empty.")
    if rule not in RULES:
        raise OloproofError(f"there is no rule {quote(rule)}. {suggest(rule, RULES)}")
    if not (metrics := [metric] if metric else criteria):
        raise OloproofError("name the rule's criterion, or compare first and download it there.")
    _, kind, option = RULES[rule]
    if option and not amount:
        raise OloproofError(f"this rule needs an amount for its {option}.")
    policy: dict[str, object] = {"version": 1}
    if _ticked(choices, "trust_judge"):
        policy["require_validated_evaluators"] = False
    if _ticked(choices, "lower_is_better"):
        policy["metrics"] = {name: {"better": "lower"} for name in metrics}
    options = {option: _number(amount)} if option else {}
    policy["rules"] = [
        {"id": f"{name}-{rule}", "kind": kind, "metric": name, **options} for name in metrics
    ]
    load_policy(policy)
    return PolicyText("policy.yaml", yaml.safe_dump(policy, sort_keys=False, allow_unicode=True))


def _ticked(choices: Mapping[str, Any], field: str) -> bool:
    value = str(choices.get(field, "")).lower()
    if value not in ("on", "true", "false", ""):
        raise OloproofError(f"{field} must be true or false.")
    return value in ("on", "true")


def _number(amount: str) -> float | str:
    """So that YAML writes it without quotes. `5%` and mistakes are left to the policy's reader."""
    try:
        return int(amount) if amount.isdigit() else float(amount)
    except ValueError:
        return amount
