"""Finds each assertion's outcome, and corrects the scores that promptfoo writes misleadingly."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from oloproof_plugins.importers._outages import is_failed_call
from oloproof_plugins.importers._promptfoo_results import Assertion, Outcome

SET = "assert-set"
# These run once every column is graded, so their outcomes come last.
COMPARISONS = {"select-best", "max-score"}

_CODE_VERDICT = re.compile(
    r"i?contains(-.+)?|is-.+|equals|regex|starts-with|levenshtein|word-count|cost|latency"
    r"|perplexity|finish-reason|skill-used|trace-.+|trajectory:(tool|step)-.+"
)
_CODE_SCORE = re.compile(r"bleu|gleu|meteor|rouge-.+|perplexity-score|tool-call-f1")
_MODEL_VERDICTS = {"model-graded-closedqa", "moderation"}
_SCRIPTS = {"javascript", "python", "ruby", "script", "webhook"}

_THREW = re.compile(
    r"Custom function threw error|(Python|Ruby) code execution failed|Webhook error:"
    r"|(Python|Ruby) assertion must return|Invalid regex pattern:|Scoring function error:"
    r"|Assertion aggregation error:"
)
_UNUSABLE_REPLY = re.compile(
    r"No (output|embedding)$|Embedding not found$|Unknown error fetching|Error parsing output:"
    r"|Could not (perform remote grading|extract JSON from|\w+ context-faithfulness)"
    r"|(llm-rubric|Model grader) produced (a )?malformed|Factuality checker output did not"
    r"|Invalid (category value|select-best verdict|similarity score):|Moderation API error:"
    r"|LLM(-proposed| does not propose any) evaluation|Search rubric evaluation failed"
    r"|Some grading calls failed"
)
# For these types promptfoo words the reason itself, so any other text is the provider's error.
_WORDED_TYPES = re.compile(
    r"similar(:.+)?|context-.+|answer-relevance|classifier|model-graded-closedqa|moderation"
)
_WORDED_REASON = re.compile(
    r"(Similarity|Distance|Faithfulness|Recall|(Context r|R)elevance) -?\d|Classification "
    r"|Maximum classification|The submission|Content failed moderation|No moderation flags"
)
_TROUBLE = re.compile(
    r"error|exception|timeout|timed out|unavailable|unauthori[sz]ed|quota|rate limit|overloaded"
    r"|\bdown\b|api key|\b[45]\d\d\b|None of the provided values met",
    re.IGNORECASE,
)

Check = tuple[Assertion, Outcome | None]


class Kind(NamedTuple):
    """What is known of a type of assertion."""

    scored_by: Literal["code", "script", "model"]
    is_verdict: bool
    negated: bool
    base: str


@lru_cache(maxsize=1024)
def kind(type_name: str) -> Kind:
    """A type that is not known counts as model-graded."""
    base = type_name.removeprefix("not-")
    negated = base != type_name
    if _CODE_VERDICT.fullmatch(base):
        return Kind("code", True, negated, base)
    if _CODE_SCORE.fullmatch(base):
        return Kind("code", False, negated, base)
    return Kind("script" if base in _SCRIPTS else "model", base in _MODEL_VERDICTS, negated, base)


def checks_of(declared: Sequence[Assertion], grading: Outcome | None) -> list[Check]:
    """Each assertion once, with its outcome. That is None if the assertion could not be graded."""
    found: list[Check] = []
    if not (grading and grading.component_results):
        for assertion in declared:
            found += (assertion, None), *checks_of(assertion.members, None)
        return found
    for position, outcome in enumerate(_outermost(grading)):
        assertion = outcome.assertion or _declared_at(declared, position) or _implied(outcome)
        if assertion.type == SET:
            members = checks_of(assertion.members, outcome)
            is_graded = all(each is not None for _, each in members)
            found += (assertion, outcome if is_graded else None), *members
        else:
            found.append((assertion, None if _failed(assertion, outcome) else outcome))
    return found


def implied_assertions(grading: Outcome) -> tuple[Assertion, ...]:
    """A test's assertions, as far as its outcomes show them."""
    return tuple(each.assertion or _implied(each) for each in _outermost(grading))


def threw(outcome: Outcome) -> bool:
    """Whether a script, or the function that scores a whole test, raised an error."""
    return isinstance(outcome.reason, str) and _THREW.match(outcome.reason) is not None


def invert_negated(tests: Sequence[list[Check]]) -> None:
    """promptfoo inverts the verdict of a `not-` assertion but not always its score. Do the rest."""
    negating = [
        checks for checks in tests if any(each.type.startswith("not-") for each, _ in checks)
    ]
    votes: Counter[str] = Counter()
    for checks in negating:
        for assertion, outcome in checks:
            votes[assertion.type] += _vote(assertion, outcome)
    for checks in negating:
        changed = False
        # A set precedes its members, and its score has to follow theirs.
        for assertion, outcome in reversed(checks):
            if outcome is None or outcome.score is None:
                continue
            if votes[assertion.type] > 0 or _never_inverted(assertion, outcome):
                outcome.score, changed = 1 - outcome.score, True
            elif changed and assertion.type == SET:
                outcome.score = _mean_of_members(checks_of(assertion.members, outcome))


def _outermost(grading: Outcome) -> Iterator[Outcome]:
    outcomes, index = grading.component_results or (), 0
    while index < len(outcomes):
        outcome, index = outcomes[index], index + 1
        if outcome is not None:
            # An outcome's parts are nested in it, and then listed again after it.
            index += len(outcome.component_results or ())
            yield outcome


def _implied(outcome: Outcome) -> Assertion:
    members = implied_assertions(outcome)
    return Assertion(SET, members=members) if members else Assertion()


def _declared_at(declared: Sequence[Assertion], position: int) -> Assertion | None:
    """The outcome of a set, or one that a script made, does not say which assertion it is of."""
    in_order = [each for each in declared if each.type not in COMPARISONS]
    return in_order[position] if position < len(in_order) else None


def _failed(assertion: Assertion, outcome: Outcome) -> bool:
    if outcome.score is None or _is_marked(outcome):
        return True
    scored_by, _, negated, base = kind(assertion.type)
    reason = outcome.reason
    # A failure scores 0, which some versions go on to invert.
    if (outcome.score != 0 and not (negated and outcome.score == 1)) or not isinstance(reason, str):
        return False
    if scored_by != "model":
        return threw(outcome)
    if _UNUSABLE_REPLY.match(reason):
        return True
    tokens = outcome.tokens_used
    if _WORDED_TYPES.fullmatch(base):
        # promptfoo records token use for a failed call too.
        is_error = tokens is not None or _TROUBLE.search(reason) or is_failed_call(reason)
        return bool(is_error) and not _WORDED_REASON.match(reason)
    return not (tokens and tokens.completion) and is_failed_call(reason)


def _is_marked(outcome: Outcome) -> bool:
    if (marks := outcome.metadata) and (marks.grader_error or marks.grading_incomplete):
        return True
    parts = outcome.component_results
    return parts is not None and any(map(_is_marked, filter(None, parts)))


def _never_inverted(assertion: Assertion, outcome: Outcome) -> bool:
    scored_by, _, negated, base = kind(assertion.type)
    if not negated or scored_by != "script":
        return negated and base == "tool-call-f1"
    # A script's true or false is inverted. Its number is not, and passes when it is low.
    score = outcome.score or 0
    if assertion.threshold is not None:
        return outcome.passed == (score < assertion.threshold)
    return score < 0.5 if outcome.passed else score > 0


def _vote(assertion: Assertion, outcome: Outcome | None) -> int:
    """1 if only a score that was not inverted explains the verdict, -1 for the opposite."""
    scored_by, is_verdict, negated, base = kind(assertion.type)
    cut = 0.5 if assertion.threshold is None and base.endswith("rubric") else assertion.threshold
    if not negated or scored_by == "script" or is_verdict or base == "similar:euclidean":
        return 0
    if outcome is None or outcome.score is None or cut is None or not assertion.weight:
        return 0
    if math.isclose(outcome.score, 1 - cut):
        return 0
    passed, score = outcome.passed, outcome.score
    return (passed == (score < cut)) - (passed == (score > 1 - cut))


def _mean_of_members(members: Iterable[Check]) -> float:
    scored = [(each.weight, outcome.score or 0) for each, outcome in members if outcome]
    weights = sum(weight for weight, _ in scored)
    return sum(weight * score for weight, score in scored) / weights if weights else 0
