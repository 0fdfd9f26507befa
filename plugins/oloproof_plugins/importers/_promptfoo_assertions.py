"""What one promptfoo test's assertions measured, by metric."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from oloproof_core import ExportRows
from oloproof_plugins.importers._promptfoo_outcomes import SET, Check, kind
from oloproof_plugins.importers._promptfoo_results import Assertion, Outcome, Test

_VARIABLE = re.compile(r"\{\{\s*([^\s{}|.\[]+)([^{}]*)\}\}")
# A variable with such a name holds what the app retrieved, which is its output and no instruction.
_RETRIEVED = re.compile(
    r"(?!.*(rubric|criteri|expect|reference|ideal|gold|truth|guideline|instruction))"
    r".*(context|retriev|chunk|passage|snippet|source|search|doc(s|ument|$)|knowledge|evidence)"
    r"|_conversation$",
    re.IGNORECASE,
)
_WITHOUT_RUBRIC = {"human", "max-score", SET}


class Measure(NamedTuple):
    """A metric's values in one test. `is_plain` if the score is promptfoo's own, unweighted."""

    score: float | None
    passed: bool | None
    is_verdict: bool
    is_plain: bool
    judge: str | None
    rubric: str | None
    threshold: float | None
    by_code: bool
    checks: list[Check]


def measures(test: Test, checks: list[Check], weights: Mapping[str, object]) -> dict[str, Measure]:
    """A metric is an assertion's `metric`, or else its type. `weights` are promptfoo's totals."""
    by_metric: dict[str, list[Check]] = {}
    for check in checks:
        if name := _metric(check[0], test):
            by_metric.setdefault(name, []).append(check)
    return {name: _measure(test, its, weights.get(name)) for name, its in by_metric.items()}


def stripped_score(checks: list[Check], named_score: object, is_sum: bool) -> float | None:
    """The score that remains of a test without outcomes, unless it could hide a failure."""
    # promptfoo's named score is 0 when the assertions carry no weight.
    if not isinstance(named_score, int | float) or not any(each.weight for each, _ in checks):
        return None
    score = named_score / len(checks) if is_sum else named_score
    kinds = [kind(leaf.type) for leaf in _leaves(checks)]
    if any(each.negated and not each.is_verdict for each in kinds):
        return None
    # A failure scores 0, which a mean over several assertions would hide.
    may_fail = any(each.scored_by != "code" for each in kinds)
    return None if may_fail and score != 1 and (len(kinds) > 1 or not score) else score


def demanded(test: Test, checks: Iterable[Check], *, with_thresholds: bool) -> str:
    """What these assertions ask of an answer, whatever their order and their metrics' names."""
    asked = [
        f"{each.type} {each.weight} {each.threshold if with_thresholds else None} "
        f"{each.config and _text(each.config)} {_value(test, each, outcome)}"
        for each, outcome in checks
        if each.type != "human"
    ]
    return "\0".join(sorted(asked))


def joined(names: Iterable[str | None]) -> str | None:
    """Several judges or rubrics as one, whatever their order."""
    return ", ".join(sorted(set(filter(None, names)))) or None


def _metric(assertion: Assertion, test: Test) -> str | None:
    if not assertion.metric:
        return None if assertion.type == SET else assertion.type
    if "{" not in assertion.metric:
        return assertion.metric
    # A name made from the test's variables may be content.
    rendered = _rendered(assertion.metric, test.vars or {})
    return rendered if ExportRows.is_name(rendered) else assertion.type


def _rendered(template: str, given: Mapping[str, object]) -> str:
    return _VARIABLE.sub(lambda found: f"{given.get(found[1], '')}{found[2].strip()}", template)


def _leaves(checks: list[Check]) -> list[Assertion]:
    return [leaf for assertion, _ in checks for leaf in assertion.members or [assertion]]


def _measure(test: Test, checks: list[Check], stated_weight: object) -> Measure:
    first, outcome = checks[0]
    if len(checks) == 1 and not first.members:
        scored_by, is_verdict, negated, _ = kind(first.type)
        by_model = scored_by == "model"
        return Measure(
            outcome.score if outcome else None,
            bool(outcome.passed) if outcome else None,
            is_verdict,
            outcome is not None and first.weight == 1 and not negated,
            _provider(first.provider or test.options.provider) if by_model else None,
            _rubric(test, first, outcome) if by_model else None,
            first.threshold,
            scored_by == "code",
            checks,
        )
    parts = [_measure(test, [(leaf, None)], None) for leaf in _leaves(checks)]
    rubrics = [part.rubric for part in parts]
    rubrics += (_rubric(test, *check) for check in checks if _is_in_a_file(check[0]))
    thresholds = {assertion.threshold for assertion, _ in checks} - {None}
    return Measure(
        *_merged(checks, stated_weight),
        is_verdict=False,
        is_plain=False,
        judge=joined(part.judge for part in parts),
        rubric=joined(rubrics),
        threshold=thresholds.pop() if len(thresholds) == 1 else None,
        by_code=all(part.by_code for part in parts),
        checks=checks,
    )


def _merged(checks: list[Check], stated_weight: object) -> tuple[float | None, bool | None]:
    """The weighted mean score and whether all passed; nothing if any went ungraded."""
    weights: Sequence[float] = [abs(assertion.weight) for assertion, _ in checks]
    counting_zeros = [weight or 1.0 for weight in weights]
    # Recent versions count a weight of 0 as 1 within a metric.
    if not any(weights) or stated_weight == sum(counting_zeros):
        weights = counting_zeros
    total, passed = 0.0, True
    for weight, (_, outcome) in zip(weights, checks, strict=True):
        if outcome is None or outcome.score is None:
            return None, None
        total, passed = total + outcome.score * weight, passed and bool(outcome.passed)
    return total / sum(weights), passed


def _is_in_a_file(assertion: Assertion) -> bool:
    return isinstance(assertion.value, str) and assertion.value.startswith("file://")


def _rubric(test: Test, assertion: Assertion, outcome: Outcome | None) -> str | None:
    """What a judge is asked: the type, the value with its variables, and any grading prompt."""
    if assertion.type in _WITHOUT_RUBRIC or kind(assertion.type).scored_by != "model":
        return None
    prompt = _text(assertion.rubric_prompt or test.options.rubric_prompt)
    return f"{assertion.type}\n{_value(test, assertion, outcome)}\n{prompt}"


def _value(test: Test, assertion: Assertion, outcome: Outcome | None) -> str:
    """An assertion's value with the test's variables, except those that the app retrieved."""
    # A red team grader's value quotes the answer.
    value = None if assertion.type.startswith("promptfoo:redteam:") else assertion.value
    if outcome and outcome.metadata and _is_in_a_file(assertion):
        value = outcome.metadata.rendered_assertion_value or value
    text = _text(value)
    if "{{" not in text:
        return text
    given = (test.vars or {}).items()
    return _rendered(text, {name: name if _RETRIEVED.match(name) else v for name, v in given})


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _provider(setting: object) -> str | None:
    """The model behind a provider: an id, an object, or one of these for each kind of call."""
    if not isinstance(setting, dict):
        return setting if isinstance(setting, str) else None
    config = setting.get("config")
    named = (config.get("model") or config.get("name")) if isinstance(config, dict) else None
    if name := named or setting.get("id") or setting.get("modelName"):
        return name if isinstance(name, str) else None
    calls = ["text", "embedding", "classification", "moderation"]
    return joined(_provider(setting.get(call)) for call in calls)
