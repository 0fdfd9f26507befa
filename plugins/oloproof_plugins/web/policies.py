"""A policy as text: uploaded, or made from the small form."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import yaml

from oloproof_core import OloproofError, Rule, Source, policy_schema, quote
from oloproof_core.kit import Policy, load_policy, suggest

RULE_FIELDS = ("rule", "metric", "amount", "rule_options", "lower_is_better", "trust_judge")
_PLAINER_TITLES = {
    "superiority": "It got better",
    "non_inferiority": "It is no worse than a margin",
    "equivalence": "It stayed within a margin",
    "min": "Its mean is at least…",
    "max": "Its mean is at most…",
    "max_failures": "At most so many cases fail",
}


class RuleChoice(NamedTuple):
    title: str
    kind: str
    option: str | None
    """The key that takes the form's amount."""
    needs_amount: bool


@cache
def rule_choices() -> dict[str, RuleChoice]:
    """Every installed rule. One that a policy can name by a key, such as `min`, goes by that."""
    choices: dict[str, RuleChoice] = {}
    for rule in policy_schema()["properties"]["rules"]["items"]["anyOf"]:
        kind = rule["properties"]["kind"]["const"]
        own = [key for key in rule["properties"] if key not in Rule.model_fields]
        required = [key for key in own if key in rule["required"]]
        keys = [naming["required"][0] for naming in rule["allOf"][-1]["anyOf"][1:]]
        candidates = required or own
        only = candidates[0] if len(candidates) == 1 else None
        for name, option in ({key: key for key in keys} or {kind: only}).items():
            title = name.replace("_", " ").capitalize() + f" ({', '.join(own)})" * bool(own)
            needed = bool(keys) or option in required
            choices[name] = RuleChoice(_PLAINER_TITLES.get(name, title), kind, option, needed)
    return {name: choices[name] for name in (*_PLAINER_TITLES, *choices) if name in choices}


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
    if rule not in (rules := rule_choices()):
        raise OloproofError(f"there is no rule {quote(rule)}. {suggest(rule, rules)}")
    if not (metrics := [metric] if metric else criteria):
        raise OloproofError("name the rule's criterion, or compare first and download it there.")
    options = _rule_options(rules[rule], amount, str(choices.get("rule_options", "")))
    policy: dict[str, object] = {"version": 1}
    if _ticked(choices, "trust_judge"):
        policy["require_validated_evaluators"] = False
    if _ticked(choices, "lower_is_better"):
        policy["metrics"] = {name: {"better": "lower"} for name in metrics}
    policy["rules"] = [
        {"id": f"{name}-{rule}", "kind": rules[rule].kind, "metric": name, **options}
        for name in metrics
    ]
    load_policy(policy)
    return PolicyText("policy.yaml", yaml.safe_dump(policy, sort_keys=False, allow_unicode=True))


def _rule_options(rule: RuleChoice, amount: str, further: str) -> dict[str, float | str]:
    if amount and not rule.option:
        raise OloproofError("this rule takes no amount. Clear it, or pick a rule with a margin.")
    options = {rule.option: _number(amount)} if rule.option and amount else {}
    for line in filter(str.strip, further.splitlines()):
        key, colon, value = map(str.strip, line.partition(":"))
        if not colon or key in (*options, "id", "kind", "metric"):
            raise OloproofError("write each further option of the rule once, as KEY: VALUE.")
        options[key] = _number(value)
    if rule.needs_amount and rule.option not in options:
        raise OloproofError(f"this rule needs an amount for its {rule.option}.")
    return options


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
