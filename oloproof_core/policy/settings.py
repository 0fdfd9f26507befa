"""The policy's settings, checked against the installed rules."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from inspect import get_annotations
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    PositiveInt,
    PrivateAttr,
    ValidationError,
)

from oloproof_core import registry
from oloproof_core._util.model import Model
from oloproof_core.errors import FAULTS_LISTED, OloproofError, printable, quote, refusal, suggest
from oloproof_core.interface import option
from oloproof_core.policy.document import Document, KeyPath, read_document
from oloproof_core.policy.reading import ReadSettings
from oloproof_core.policy.requirements import unmet
from oloproof_core.policy.rule import Fraction, Name, Rule
from oloproof_core.scores.run import Better
from oloproof_core.scores.source import File
from oloproof_core.stats.intervals import DEFAULT_METHOD

M = TypeVar("M", bound=Model)
# The core acts on these, so it would misread a plugin's own option of the same name.
_RESERVED_OPTIONS = ("by", "where", "tries", "quantile", "kinds", "shares_alpha", "passes_early")

Blocking = Annotated[
    Literal["FAIL", "INSUFFICIENT_EVIDENCE", "MANUAL_REVIEW"],
    BeforeValidator(lambda state: str(state).upper()),
]


class MetricSettings(Model):
    """What a policy says of one metric."""

    better: Better | None = None
    deterministic: bool | None = None
    exclude: tuple[Name, ...] = ()


class Policy(Model):
    """What a release must show. `load_policy` makes one; the defaults decide nothing."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    version: int = Field(default=1, ge=1, le=1)
    confidence_level: Fraction = 0.95
    interval: Name = DEFAULT_METHOD
    allow_approximate_methods: bool = False
    require_validated_evaluators: bool = True
    minimum_evaluator_agreement: Fraction = 0.70
    minimum_evaluator_concordance: Fraction = 0.60
    minimum_failures_caught: Fraction = 0.5
    maximum_evaluator_bias: Fraction | None = None
    block_on: tuple[Blocking, ...] = ("FAIL", "INSUFFICIENT_EVIDENCE", "MANUAL_REVIEW")
    warn_on: tuple[Blocking, ...] = ()
    exclude: tuple[Name, ...] = ()
    cluster_by: str | None = None
    tries_per_case: Literal["equal", "as_given"] = "equal"
    new_cases: Literal["missing", "leave_out"] = "missing"
    stages: tuple[PositiveInt, ...] = ()
    read: ReadSettings = Field(default_factory=ReadSettings.model_construct)
    required_plugins: tuple[Name, ...] = ()
    metrics: dict[Name, MetricSettings] = Field(default_factory=dict)
    rules: tuple[InstanceOf[Rule], ...] = ()

    _document: Document = PrivateAttr(default_factory=lambda: Document("the policy", {}, {}))

    @property
    def name(self) -> str:
        """Its file, or `the policy` for a dict."""
        return self._document.name

    @property
    def blocking(self) -> set[str]:
        """The states that block a release."""
        return {state for state in self.block_on if state not in self.warn_on}

    def excluded_from(self, metric: str) -> list[str]:
        """The case ids that this metric leaves out."""
        return [*self.exclude, *(self.metrics[metric].exclude if metric in self.metrics else ())]

    def error(self, path: KeyPath, problem: str) -> OloproofError:
        """The error to raise about a setting, naming its line."""
        return self._document.error(path, problem)

    def rule_error(self, rule: Rule, key: str | None, problem: str) -> OloproofError:
        """The error to raise about a rule, or one of its keys."""
        return self.error(self.path_of(rule, key), problem)

    def path_of(self, rule: Rule, key: str | None) -> KeyPath:
        """Where a rule was written. Several with one id were spelt out from one."""
        number = list(dict.fromkeys(each.id for each in self.rules)).index(rule.id)
        return ("rules", number, key) if key else ("rules", number)


PolicyLike: TypeAlias = File | Mapping[str, Any] | Policy


def load_policies(policies: PolicyLike | Sequence[PolicyLike]) -> list[Policy]:
    """One policy, or a list of them."""
    if isinstance(policies, str) or not isinstance(policies, Sequence):
        return [load_policy(policies)]
    if not policies:
        raise OloproofError("the list of policies is empty, so nothing would be decided.")
    return [load_policy(policy) for policy in policies]


def load_policy(policy: PolicyLike) -> Policy:
    """Read and check a policy: a YAML or TOML file, or the same keys in a dict."""
    if isinstance(policy, Policy):
        return policy
    if isinstance(policy, Mapping):
        document = Document("the policy", dict(policy), {})
    elif isinstance(policy, list | tuple):
        raise OloproofError("only a comparison takes several policies. Give one here.")
    else:
        document = read_document(policy)
    if not isinstance(document.data, dict):
        raise document.error((), "a policy is a mapping of settings, such as `rules:`.")
    settings = {key: value for key, value in document.data.items() if key != "rules"}
    loaded = _validated(Policy, settings, document, ())
    loaded._document = document
    _check_settings(loaded)
    written = document.data.get("rules") or []
    if not isinstance(written, list | tuple):
        raise document.error(("rules",), "it must be a list of rules.")
    rules: dict[str, Rule] = {}
    for index, options in enumerate(written):
        rule = _rule(options, document, ("rules", index))
        if rules.setdefault(rule.id, rule) is not rule:
            problem = f"the rule id {quote(rule.id)} is repeated. Give each rule its own."
            raise document.error(("rules", index, "id"), problem)
    return loaded.model_copy(update={"rules": tuple(rules.values())})


def check_attempt(policies: Sequence[Policy], attempt: str | None) -> None:
    """Stages need an attempt, and an attempt needs stages."""
    staged = next((policy for policy in policies if policy.stages), None)
    if staged is None and attempt is not None:
        raise OloproofError(f"{option('attempt')} is for a policy with `stages`. Leave it out.")
    if staged and not (attempt or "").strip():
        problem = f"stages need {option('attempt', 'ID')}, such as the commit, to set their order."
        raise staged.error(("stages",), problem)


def rule_class(kind: str) -> type[Rule]:
    """The class of an installed rule."""
    plugin = registry.load("rule", kind)
    found = plugin.call("oloproof_rule", type)
    if not issubclass(found, Rule):
        raise plugin.fault("returned a class that is no subclass of Rule")
    own = [get_annotations(base) for base in found.__mro__ if base is not Rule]
    for name in _RESERVED_OPTIONS:
        if name in found.model_fields and any(name in declared for declared in own):
            raise plugin.fault(f"has an option `{name}`, a name that the core uses. Rename it")
    return found


def installed_rules() -> dict[str, type[Rule]]:
    """Each rule that loads, by its kind. A broken one must not hide the others."""
    found = {}
    for kind in registry.names("rule"):
        with suppress(OloproofError):
            found[kind] = rule_class(kind)
    return found


def _check_settings(policy: Policy) -> None:
    if not 0.5 <= policy.confidence_level <= 0.999999:
        raise policy.error(("confidence_level",), "it must be from 0.5 to 0.999999, such as 0.95.")
    for bar in ("minimum_evaluator_agreement", "minimum_evaluator_concordance"):
        if getattr(policy, bar) == 1:
            raise policy.error((bar,), "no sample can establish 1. Choose a lower bar.")
    if "block_on" in policy.model_fields_set and set(policy.block_on) & set(policy.warn_on):
        raise policy.error(("warn_on",), "a state is in block_on too. Keep it in one list.")
    if list(policy.stages) != sorted(set(policy.stages)):
        raise policy.error(("stages",), "the sizes are cumulative, so each must be larger.")
    for index, requirement in enumerate(policy.required_plugins):
        if problem := unmet(requirement):
            raise policy.error(("required_plugins", index), problem)
    try:
        registry.load("interval", policy.interval)
    except OloproofError as error:
        raise policy.error(("interval",), str(error)) from error


def _rule(options: object, document: Document, path: KeyPath) -> Rule:
    if not isinstance(options, Mapping):
        raise document.error(path, "a rule is a mapping with an id, a kind and a metric.")
    implied = registry.implied_kinds()
    kind = options.get("kind") or next((implied[key] for key in options if key in implied), "")
    if not kind:
        strange = [str(key) for key in options if key not in Rule.model_fields]
        hint = suggest(strange[0], ["kind", *implied]) if strange else ""
        problem = f"a rule needs a kind, or one of {', '.join(implied)}. {hint}"
        raise document.error(path, problem.strip())
    try:
        options_class = rule_class(str(kind))
    except OloproofError as error:
        raise document.error((*path, "kind"), str(error)) from error
    with registry.load("rule", str(kind)).blamed():
        return _validated(options_class, {**options, "kind": kind}, document, path)


def _validated(model: type[M], data: Mapping[str, Any], document: Document, path: KeyPath) -> M:
    # A key left empty, such as `exclude:`, keeps its default. An empty `block_on:` must not
    # come to mean "block on nothing".
    given = {k: v for k, v in data.items() if v is not None or k not in model.model_fields}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = []
        found = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        for fault in found[:FAULTS_LISTED]:
            where = fault["loc"]
            problem = printable(fault["msg"].removeprefix("Value error, ").rstrip(".")) + "."
            if fault["type"] == "extra_forbidden":
                inner = ReadSettings if where[0] == "read" else MetricSettings
                owner = inner if model is Policy and len(where) > 1 else model
                problem = f"unknown key. {suggest(str(where[-1]), owner.model_fields)}"
            elif fault["type"] == "missing":
                problem = "this key is required."
            elif fault["type"] == "tuple_type":
                problem = "it must be a list, such as [a, b]."
            elif fault["type"] in ("model_type", "dict_type"):
                problem = "it must be a mapping of keys to values."
            faults.append(document.message((*path, *where), problem))
        raise refusal(faults, len(found)) from None
