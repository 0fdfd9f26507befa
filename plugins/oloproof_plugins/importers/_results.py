"""Adds the results of evaluators, which may return a number, a verdict, text or an error."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct

from oloproof_core import ExportRows
from oloproof_plugins.importers._outages import is_failed_call

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("true", "pass", "passed", "yes"), True),
    **dict.fromkeys(("false", "fail", "failed", "no"), False),
    **dict.fromkeys(("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"), None),
}
_NUMBER = re.compile(r"([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?) ?(%?)")
_LONGEST_VALUE = 40


class Result(Struct, gc=False):
    """What one evaluator made of one try."""

    name: str
    value: object
    failed: bool = False
    reason: str | None = None
    evaluator: Hashable = None
    """The same for all results of one evaluator, where the file shows that."""
    judge: str | None = None
    version: str | None = None
    rubric: object = None
    checks: object = None
    better: str | None = None
    by_code: bool = False
    is_verdict: bool = False
    """Whether the numbers 0 and 1 mean fail and pass."""


def typed(value: object) -> object:
    """The number, verdict or blank that a text spells. Anything else stays as it is."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return _spelt(value) if isinstance(value, str) and len(value) <= _LONGEST_VALUE else value


@lru_cache(maxsize=4096)
def _spelt(value: str) -> object:
    word = unicodedata.normalize("NFKC", value).strip().lower()
    if number := _NUMBER.fullmatch(word):
        return float(number[1].replace(",", ".")) / (100 if number[2] else 1)
    return _WORDS.get(word, value)


def add_results(rows: ExportRows, tries: Mapping[int, Sequence[Result]]) -> None:
    """Add each try's results, by its handle. A failed evaluator leaves its criteria unscored."""
    names_of: dict[Hashable, dict[str, None]] = defaultdict(dict)
    for results in tries.values():
        for result in results:
            if not result.failed:
                names_of[result.evaluator][result.name] = None
    answered = {name for names in names_of.values() for name in names}
    for case, results in tries.items():
        given = None
        for result in results:
            if not result.failed:
                add_result(rows, case, result)
                continue
            if given is None:
                given = {each.name for each in results if not each.failed}
            # A failure bears the evaluator's name, and not those that it would have returned.
            lost = [name for name in names_of[result.evaluator] if name not in given]
            if result.name in answered and result.evaluator is None:
                lost = []
            for name in lost or {result.name} - given:
                rows.add_verdict(case, name, None, deterministic=result.by_code)
                given.add(name)


def value_of(rows: ExportRows, result: Result) -> object:
    """The result's value, or None for a 0 that stands for a failed call to its judge."""
    value = typed(result.value)
    if value == 0 and result.reason and not result.by_code and is_failed_call(result.reason):
        rows.note("A 0 whose reason is an error from the judge's client counts as unscored.")
        return None
    return value


def add_result(rows: ExportRows, case: int, result: Result) -> None:
    """Add a result that did not fail, as a verdict or a score."""
    value = value_of(rows, result)
    is_verdict = result.is_verdict or value is None or isinstance(value, bool)
    (rows.add_verdict if is_verdict else rows.add_score)(
        case,
        result.name,
        value,
        judge=result.judge,
        version=result.version,
        better=result.better,
        deterministic=result.by_code,
        rubric=result.rubric,
        checks=None if value is None else result.checks,
    )
