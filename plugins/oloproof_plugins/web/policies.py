"""A policy as text: uploaded, or made of the rules that were picked in a form."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import yaml

from oloproof_core import OloproofError, Run, Source
from oloproof_core.kit import Policy, load_policy, option, quote_name
from oloproof_plugins.web.forms import Form
from oloproof_plugins.web.rule_choices import EVERY, RuleChoice, collection, number, rule_named

_PLAIN_FIELDS = ("rule", "metric", "amount", "rule_options", "lower_is_better", "trust_judge")
RULE_FIELDS = (*_PLAIN_FIELDS, "better:", "option:")
OWN_NAME = "your-rules.yaml"
_COMMON_OPTIONS: dict[str, Callable[[str], object]] = {"by": str, "cases": str, "where": collection}
_TRUSTING = "require_validated_evaluators: false\n"
_PLACE = re.compile(rf"^{re.escape(OWN_NAME)}(?:, line \d+)?: (?:(\S+): )?(.)", re.MULTILINE)
_ADD_DIRECTION = re.compile(r"Add `metrics: .*")


class PolicyText(NamedTuple):
    """A policy's file name and text."""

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


class OwnPolicy(NamedTuple):
    """The policy that forms edit. Each change gives another, and one without rules is none."""

    text: str = ""

    @property
    def policy(self) -> PolicyText:
        return PolicyText(OWN_NAME, self.text)

    @property
    def settings(self) -> dict[str, Any]:
        self.policy.load()  # The text comes from a link, so it gets a policy's limits first.
        return dict(yaml.safe_load(self.text) or {"version": 1})

    @property
    def rules(self) -> list[dict[str, Any]]:
        return list(self.settings.get("rules") or ())

    @property
    def trusts_judge(self) -> bool:
        return _TRUSTING in self.text.splitlines(keepends=True)

    def trusting(self, trust: bool) -> "OwnPolicy":
        """Only one line changes, so that a suggested policy keeps its comments."""
        lines = [line for line in self.text.splitlines(keepends=True) if line != _TRUSTING]
        return OwnPolicy("".join(lines) + _TRUSTING * trust) if self.text else self

    def reading(self, read: Mapping[str, Any]) -> "OwnPolicy":
        """With these options for reading, so that the command reads the files as the page did."""
        is_same = not self.text or self.settings.get("read", {}) == read
        return self if is_same else self._with(read=dict(read))

    def without(self, rule_id: str | None) -> "OwnPolicy":
        """A direction goes with its last rule, or it would turn the next one round unasked."""
        rules = [rule for rule in self.rules if rule["id"] != rule_id]
        ruled = {rule["metric"] for rule in rules}
        metrics = {
            name: about
            for name, about in self.settings.get("metrics", {}).items()
            if ruled & {name, EVERY} or set(about) != {"better"}
        }
        return self._with(metrics=metrics, rules=rules) if rules else OwnPolicy()

    def adding(self, form: Form, runs: Sequence[Run] = ()) -> "OwnPolicy":
        """With the form's rule, on its criterion or else on every one."""
        if not (name := form.text("rule")):
            raise OloproofError("pick a rule. To compare without one, leave its fields empty.")
        choice, rules = rule_named(name), self.rules
        known = {criterion for run in runs for criterion in run.criteria}
        metric = form.text("metric") or (known.pop() if len(known) == 1 else EVERY)
        rule_id = stem = f"{'every' if metric == EVERY else metric[:400]}-{name}"
        for count in range(2, len(rules) + 2):
            if any(rule["id"] == rule_id for rule in rules):
                rule_id = f"{stem}-{count}"
        rules.append(
            {"id": rule_id, "kind": choice.kind, "metric": metric, **_options(choice, form)}
        )
        metrics = self.settings.get("metrics", {}) | {
            criterion: {"better": better} for criterion, better in _directions(form, metric).items()
        }
        added = self._with(metrics=metrics, rules=rules)
        return added.trusting(self.trusts_judge or form.ticked("trust_judge"))

    def _with(self, **changes: object) -> "OwnPolicy":
        settings = {key: value for key, value in (self.settings | changes).items() if value != {}}
        return OwnPolicy(yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))


def has_rule(form: Form) -> bool:
    """Whether any field of a rule is filled in."""
    return any((*map(form.text, _PLAIN_FIELDS), form.prefixed("better"), form.prefixed("option")))


def tags_of_rule(form: Form) -> list[str]:
    """The tags that the form's rule needs, which are read as a policy file's would be."""
    options = _options(rule_named(name), form) if (name := form.text("rule")) else {}
    where = options.get("where")
    tags = [*(where if isinstance(where, dict) else ()), options.get("by")]
    return [tag for tag in tags if isinstance(tag, str)]


@contextmanager
def without_lines() -> Iterator[None]:
    """Nobody wrote the lines of a policy that a form made, so a refusal names the field instead."""

    def field(place: re.Match[str]) -> str:
        key = re.fullmatch(r"rules\[\d+\]\.(?!metric$)(.+)", place[1] or "")
        return f"The rule's {quote_name(key[1])}: {place[2]}" if key else place[2].upper()

    try:
        yield
    except OloproofError as error:
        message, found = _PLACE.subn(field, str(error))
        if not found:
            raise
        advice = f"Say which in {option('better')}."
        raise OloproofError(_ADD_DIRECTION.sub(advice, message)) from None


def _directions(form: Form, metric: str) -> dict[str, str]:
    better = form.prefixed("better")
    if not form.ticked("lower_is_better"):
        return better
    if metric == EVERY:
        # It would turn every drop into a gain.
        raise OloproofError("lower is better for one criterion at a time. Choose the criterion.")
    return {metric: "lower"} | better


def _options(rule: RuleChoice, form: Form) -> dict[str, object]:
    given = [*form.prefixed("option").items()]
    if amount := form.text("amount"):
        if not rule.amount_key:
            raise OloproofError("this rule takes no amount. Clear it, or pick one with a margin.")
        given.append((rule.amount_key, amount))
    lines = [line.partition(":") for line in form.lines("rule_options")]
    given += [(key.strip(), value.strip()) for key, _, value in lines]
    options: dict[str, object] = {}
    for key, text in given:
        if not text or key in (*options, "id", "kind", "metric"):
            raise OloproofError("write each further option of the rule once, as KEY: VALUE.")
        parse = rule.fields[key].parse if key in rule.fields else _COMMON_OPTIONS.get(key, number)
        options[key] = parse(text)
    if (key := rule.amount_key or "") and rule.fields[key].required and key not in options:
        raise OloproofError(f"this rule needs an amount for its {key}.")
    return options
