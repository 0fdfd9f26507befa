"""The installed rules as a form offers them: each in its own words and with its own fields.

The first paragraph of a rule's docstring is its title, and the rest is its hint.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import yaml

from oloproof_core import OloproofError, Rule, Run, policy_schema, quote
from oloproof_core.kit import rule_class, suggest

EVERY = "*"
_KINDS_IN_EVERY = ("pass_fail", "score")
_QUANTILE_HINT = "An amount needs one. 95% is the value that 95% of cases stay under."


class RuleField(NamedTuple):
    """One option of a rule."""

    key: str
    schema: Mapping[str, Any]
    required: bool

    @property
    def title(self) -> str:
        title = str(self.schema.get("title") or self.key.replace("_", " "))
        # pydantic makes up a title with a capital on each word.
        return title.capitalize() if title == title.title() or title.islower() else title

    @property
    def hint(self) -> str:
        return str(self.schema.get("description") or _QUANTILE_HINT * (self.key == "quantile"))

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
        return collection(text if text[0] in "[{" or "array" not in self._types else f"[{text}]")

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
    """Every installed rule, those that compare first, and of those the simplest."""
    schema = policy_schema()
    choices = [
        choice
        for rule in schema["properties"]["rules"]["items"]["anyOf"]
        for choice in _choices_of(rule, schema["$defs"])
    ]
    choices.sort(key=lambda c: (not rule_class(c.kind).compares, len(c.fields), c.title))
    return {choice.name: choice for choice in choices}


def _choices_of(rule: Mapping[str, Any], definitions: Mapping[str, Any]) -> list[RuleChoice]:
    kind = rule["properties"]["kind"]["const"]
    keys = [naming["required"][0] for naming in rule["allOf"][-1]["anyOf"][1:]]
    paragraphs = (" ".join(text.split()) for text in rule.get("description", "").split("\n\n"))
    title = next(paragraphs).removesuffix(".") or kind.replace("_", " ").capitalize()
    hint = " ".join(paragraphs)
    # A rule on one run can decide an amount only at a quantile.
    has_quantile = "amount" in rule_class(kind).kinds and not rule_class(kind).compares
    choices = []
    for name in keys or [kind]:
        fields = {
            key: RuleField(key, _spelt_out(about, definitions), key in (name, *rule["required"]))
            for key, about in rule["properties"].items()
            if (key not in Rule.model_fields and (key == name or key not in keys))
            or (key == "quantile" and has_quantile)
        }
        which = f": {fields[name].title.lower()}" if keys[1:] and name in fields else ""
        choices.append(RuleChoice(name, kind, title + which, hint, fields))
    return choices


def _spelt_out(option: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """With what its type says of it, apart from the type's own name."""
    return {**definitions.get(option.get("$ref", "").rpartition("/")[2], {}), "title": "", **option}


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


def collection(text: str) -> object:
    """A list or a mapping as YAML writes one, or else the text."""
    try:
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return text


def number(text: str) -> float | str:
    """So that YAML writes a number without quotes. `5%` stays text."""
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        return text
