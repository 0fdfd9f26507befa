"""The installed rules as a form offers them: each with a plain title and its own fields."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import yaml

from oloproof_core import OloproofError, Rule, Run, policy_schema, quote
from oloproof_core.kit import rule_class, suggest

EVERY = "*"
_KINDS_IN_EVERY = ("pass_fail", "score")
_PLAINER = {
    "no_regression": (
        "It did not get worse on these cases",
        "Fails on a drop that chance does not explain. It suits a small suite.",
    ),
    "superiority": ("It got better", "Passes only on a gain that chance does not explain."),
    "non_inferiority": (
        "It is no worse than a margin",
        "Passes once a loss larger than the margin is ruled out.",
    ),
    "equivalence": (
        "It stayed within a margin",
        "Passes once a larger change, up or down, is ruled out.",
    ),
    "min": ("It reaches a minimum", "Looks at the candidate alone, and allows for chance."),
    "max": ("It stays under a maximum", "Looks at the candidate alone, and allows for chance."),
    "max_failures": ("Few cases fail", "Counts the candidate's failures on these cases."),
    "max_regressions": ("Few cases break", "Counts the cases that are worse on every try."),
}
_FIELDS = {
    "margin": ("Margin", "In the criterion's units, such as 0.05. Write 5% for a rate or amount."),
    "min": ("Minimum", "In the criterion's units. Write 90% for a pass rate."),
    "max": ("Maximum", "In the criterion's units. Write 10% for a rate."),
    "max_failures": ("Most cases that may fail", ""),
    "max_regressions": ("Most cases that may break", ""),
    "quantile": ("Quantile", "Leave it empty for the mean. 95% is the value that 95% stay under."),
}


class RuleField(NamedTuple):
    """One option of a rule."""

    key: str
    schema: Mapping[str, Any]
    required: bool

    @property
    def title(self) -> str:
        return self._words[0]

    @property
    def hint(self) -> str:
        return str(self.schema.get("description") or self._words[1])

    @property
    def options(self) -> list[str]:
        """Its only values, if they are few."""
        if "boolean" in self._types:
            return ["true", "false"]
        return [str(value) for way in self._ways for value in way.get("enum", ())]

    def parse(self, text: str) -> object:
        """The typed text as a policy would hold it. Mistakes are left to the policy's reader."""
        if self._types == {"string"}:
            return text
        if not self._types & {"array", "object"}:
            return number(text)
        bracketed = text if text[0] in "[{" or "array" not in self._types else f"[{text}]"
        try:
            return yaml.load(bracketed, yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            return text

    @property
    def _words(self) -> tuple[str, str]:
        return _FIELDS.get(self.key, (self.key.replace("_", " ").capitalize(), ""))

    @property
    def _ways(self) -> Sequence[Mapping[str, Any]]:
        return list(self.schema.get("anyOf", [self.schema]))

    @property
    def _types(self) -> set[str]:
        return {str(way.get("type")) for way in self._ways} - {"null"}


class RuleChoice(NamedTuple):
    """A rule to pick. One that a policy can name by a key, such as `min`, goes by that."""

    name: str
    kind: str
    title: str
    hint: str
    fields: Mapping[str, RuleField]

    @property
    def amount_key(self) -> str | None:
        """The one option that a bare amount can mean."""
        keys = [key for key, field in self.fields.items() if field.required] or [*self.fields]
        return keys[0] if len(keys) == 1 else None

    def criteria(self, runs: Sequence[Run]) -> list[str]:
        """Those that it can decide in these runs, after `*` if it can decide every one."""
        rule, before = rule_class(self.kind), runs[0].criteria
        names = [
            name
            for name, found in runs[-1].criteria.items()
            if found.kind in rule.kinds
            and (not rule.compares or found.kind == "preference" or (runs[1:] and name in before))
        ]
        every = [name for name, found in before.items() if found.kind in _KINDS_IN_EVERY]
        return [EVERY, *names] if len(every) > 1 and set(every) <= set(names) else names


@cache
def rule_choices() -> dict[str, RuleChoice]:
    """Every installed rule, the most useful first."""
    schema = policy_schema()
    choices = {
        choice.name: choice
        for rule in schema["properties"]["rules"]["items"]["anyOf"]
        for choice in _choices_of(rule, schema["$defs"])
    }
    return {name: choices[name] for name in (*_PLAINER, *choices) if name in choices}


def _choices_of(rule: Mapping[str, Any], definitions: Mapping[str, Any]) -> list[RuleChoice]:
    kind = rule["properties"]["kind"]["const"]
    keys = [naming["required"][0] for naming in rule["allOf"][-1]["anyOf"][1:]]
    choices = []
    for name in keys or [kind]:
        fields = {
            key: RuleField(
                key,
                definitions.get(about.get("$ref", "").rpartition("/")[2], {}) | about,
                key == name or key in rule["required"],
            )
            for key, about in rule["properties"].items()
            if (key not in Rule.model_fields and (key == name or key not in keys))
            or (key == "quantile" and name in ("min", "max"))
        }
        own_words = name.replace("_", " ").capitalize(), rule.get("description", "")
        title, hint = _PLAINER.get(name, own_words)
        choices.append(RuleChoice(name, kind, title, hint, fields))
    return choices


def rule_named(name: str) -> RuleChoice:
    """The choice, or an error that offers the nearest."""
    if name not in (rules := rule_choices()):
        raise OloproofError(f"there is no rule {quote(name)}. {suggest(name, rules)}")
    return rules[name]


def in_words(rule: Mapping[str, Any]) -> str:
    """A rule as it is written in a policy, for someone who has not seen one."""
    choices = rule_choices()
    name = next((key for key in rule if key in choices), str(rule.get("kind")))
    terms = [f"{key} {value}" for key, value in rule.items() if key not in ("id", "kind", "metric")]
    title = choices[name].title if name in choices else name
    return f"{title} ({', '.join(terms).replace('_', ' ')})" if terms else title


def number(text: str) -> float | str:
    """So that YAML writes a number without quotes. `5%` stays text."""
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        return text
