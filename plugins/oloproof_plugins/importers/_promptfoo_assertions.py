"""What one promptfoo test's assertions measured, by metric."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field

from oloproof_core import ExportRows

_SET = "assert-set"
_CODE_VERDICT = re.compile(
    r"i?contains(-.+)?|is-.+|equals|regex|starts-with|levenshtein|word-count|cost|latency"
    r"|perplexity|finish-reason|skill-used|trace-.+|trajectory:(tool|step)-.+"
)
_CODE_SCORE = re.compile(r"bleu|gleu|meteor|rouge-.+|perplexity-score|tool-call-f1")
_MODEL_VERDICTS = {"model-graded-closedqa", "moderation"}
_SCRIPTS = {"javascript", "python", "ruby", "webhook"}
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class Assertion(Struct):
    type: str
    metric: str | None = None
    threshold: float | None = None
    weight: float = 1.0
    provider: Any = None
    members: "list[Assertion]" = field(name="assert", default_factory=list)


class _Metadata(Struct, rename="camel"):
    grader_error: Any = None


class Outcome(Struct, rename="camel"):
    passed: bool | None = field(name="pass", default=None)
    score: float | None = None
    assertion: Assertion | None = None
    metadata: _Metadata | None = None
    component_results: "list[Outcome]" = []


class Measure(NamedTuple):
    score: float | None
    passed: bool | None
    is_verdict: bool
    judge: str | None
    threshold: float | None
    by_code: bool


class _Type(NamedTuple):
    scored_by: Literal["code", "script", "model"]
    is_verdict: bool


_Check = tuple[Assertion, Outcome | None]


def measures(
    declared: list[Assertion],
    outcomes: list[Outcome],
    stripped_scores: Mapping[str, object],
    variables: Mapping[str, object],
    default_provider: object,
) -> dict[str, Measure]:
    """A metric is an assertion's `metric`, or else its type.

    `stripped_scores` are the row's named scores, where its outcomes were removed from the file.
    """
    by_metric: dict[str, list[_Check]] = {}
    for check in _checks(declared, outcomes):
        if name := _metric(check[0], variables):
            by_metric.setdefault(name, []).append(check)
    return {
        name: _measure(checks, stripped_scores.get(name), default_provider)
        for name, checks in by_metric.items()
    }


def combined_judge(judges: Iterable[str | None]) -> str | None:
    return ", ".join(sorted(set(filter(None, judges)))) or None


def _checks(declared: list[Assertion], outcomes: list[Outcome]) -> Iterator[_Check]:
    """Each assertion once, with its outcome if it has one."""
    if not outcomes:
        for assertion in declared:
            yield assertion, None
            yield from _checks(assertion.members, [])
        return
    sets = (assertion for assertion in declared if assertion.type == _SET)
    index = 0
    while index < len(outcomes):
        outcome = outcomes[index]
        # An outcome's parts are nested in it, and then listed again after it.
        index += 1 + len(outcome.component_results)
        assertion = outcome.assertion or next(sets, Assertion(_SET))
        yield assertion, outcome
        if assertion.type == _SET:
            yield from _checks(assertion.members, outcome.component_results)


def _metric(assertion: Assertion, variables: Mapping[str, object]) -> str | None:
    if not assertion.metric:
        return None if assertion.type == _SET else assertion.type
    if "{" not in assertion.metric:
        return assertion.metric
    # A name made from the test's variables may be content.
    rendered = _VARIABLE.sub(lambda match: str(variables.get(match[1], "")), assertion.metric)
    return rendered if ExportRows.is_name(rendered) else assertion.type


def _measure(checks: list[_Check], stripped_score: object, default_provider: object) -> Measure:
    first = checks[0][0]
    leaves = [leaf for assertion, _ in checks for leaf in assertion.members or [assertion]]
    by_model = [leaf for leaf in leaves if _type(leaf.type).scored_by == "model"]
    score, passed = _merged(checks)
    if isinstance(stripped_score, int | float):
        # A failed judge scores 0, which a mean over several assertions would hide.
        may_be_failure = (
            by_model and stripped_score != 1 and (len(leaves) > 1 or not stripped_score)
        )
        # promptfoo's named score is 0 when the assertions carry no weight.
        if not may_be_failure and any(assertion.weight for assertion, _ in checks):
            score = stripped_score
    return Measure(
        score,
        passed,
        is_verdict=len(checks) == 1 and _type(first.type).is_verdict,
        judge=combined_judge(_provider(leaf.provider or default_provider) for leaf in by_model),
        threshold=first.threshold if len(checks) == 1 else _shared_threshold(checks),
        by_code=all(_type(leaf.type).scored_by == "code" for leaf in leaves),
    )


def _merged(checks: list[_Check]) -> tuple[float | None, bool | None]:
    """The weighted mean score and whether all passed; nothing if any went ungraded."""
    weighted = any(assertion.weight for assertion, _ in checks)
    total, weights, passed = 0.0, 0.0, True
    for assertion, outcome in checks:
        if outcome is None or outcome.score is None or _judge_failed(outcome):
            return None, None
        weight = abs(assertion.weight) if weighted else 1.0
        total, weights = total + outcome.score * weight, weights + weight
        passed = passed and bool(outcome.passed)
    return total / weights, passed


def _judge_failed(outcome: Outcome) -> bool:
    if outcome.metadata and outcome.metadata.grader_error:
        return True
    return any(map(_judge_failed, outcome.component_results))


def _shared_threshold(checks: list[_Check]) -> float | None:
    thresholds = {assertion.threshold for assertion, _ in checks} - {None}
    return thresholds.pop() if len(thresholds) == 1 else None


@cache
def _type(name: str) -> _Type:
    name = name.removeprefix("not-")
    if _CODE_VERDICT.fullmatch(name):
        return _Type("code", is_verdict=True)
    if _CODE_SCORE.fullmatch(name):
        return _Type("code", is_verdict=False)
    return _Type("script" if name in _SCRIPTS else "model", is_verdict=name in _MODEL_VERDICTS)


def _provider(setting: object) -> str | None:
    """The model behind a provider: an id, an object, or one of these for each kind of call."""
    if not isinstance(setting, dict):
        return setting if isinstance(setting, str) else None
    config = setting.get("config")
    named = (config.get("model") or config.get("name")) if isinstance(config, dict) else None
    if name := named or setting.get("id") or setting.get("modelName"):
        return name if isinstance(name, str) else None
    kinds = ["text", "embedding", "classification", "moderation"]
    return combined_judge(_provider(setting.get(kind)) for kind in kinds)
