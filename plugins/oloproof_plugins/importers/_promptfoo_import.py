"""Reads what promptfoo wrote. It is loaded only then, so other formats start sooner."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from oloproof_core import ExportRows, Imported, ImportOptions, Source
from oloproof_plugins.importers._promptfoo_assertions import (
    Measure,
    demanded,
    joined,
    measures,
    stripped_score,
)
from oloproof_plugins.importers._promptfoo_cases import (
    add_case,
    refuse_redacted_twins,
    restore_assertions,
)
from oloproof_plugins.importers._promptfoo_outages import mark_unanswered
from oloproof_plugins.importers._promptfoo_outcomes import (
    COMPARISONS,
    SET,
    Check,
    checks_of,
    invert_negated,
    kind,
    threw,
)
from oloproof_plugins.importers._promptfoo_results import (
    Column,
    Result,
    Test,
    Totals,
    read_evaluation,
)

_ASSERTION_FAILED, _PROVIDER_ERROR = 1, 2
_WHOLE_TEST = "test passed"
_LONGEST_WORD = 24
# These change a test's verdict after promptfoo has counted it.
_LATE_TYPES = {*COMPARISONS, "human"}


class _Try(NamedTuple):
    case: int
    test: Test
    result: Result
    by_metric: dict[str, Measure]
    named_scores: Mapping[str, Any]
    weights: Mapping[str, float | None]
    checks: list[Check]


def import_file(source: Source, options: ImportOptions) -> Imported:
    evaluation = read_evaluation(source)
    rows = ExportRows(source, options, tool="promptfoo")
    if evaluation.columns:
        column = _selected_column(rows, evaluation.columns)
        restore_assertions(column)
        if options.case_id is None:
            refuse_redacted_twins(source, column, evaluation.repeat)
        tries = _tries(rows, column)
        metrics = _add_values(rows, tries)
        for each in tries if options.amounts else ():
            if not _errored(each.result):
                rows.add_amounts(each.case, each.result.amounts())
        for name in set(evaluation.derived) - metrics:
            rows.leave_out(name, "it is a derived metric, which has no value for each test.")
        if column.totals:
            _state_test_count(rows, tries, column.totals, metrics)
            _state_named_totals(rows, tries, column.totals, metrics, evaluation.derived)
    return rows.imported()


def _selected_column(rows: ExportRows, columns: dict[int, Column]) -> Column:
    """Each pair of a provider and a prompt is a run of its own."""
    aliases: dict[str, list[str]] = {}
    by_name: dict[str, Column] = {}
    for index in sorted(columns):
        column, number = columns[index], str(index + 1)
        provider, prompt = column.provider, column.prompt.label or column.prompt.display or ""
        # The label of an unlabelled prompt is its text.
        has_label = rows.is_name(prompt) and prompt != column.prompt.raw
        name = f"{provider if rows.is_name(provider) else 'provider'}/"
        name += prompt if has_label else f"column-{number}"
        if name in by_name:
            name += f"#{number}"
        aliases[name], by_name[name] = [provider, prompt, f"{provider}/{prompt}", number], column
    return by_name[rows.select(aliases)]


def _has_no_output(result: Result) -> bool:
    """promptfoo counts an empty answer as a failed test, unless it marks it as an error."""
    return (
        result.grading_result is None
        and result.error == "No output"
        and result.failure_reason != _PROVIDER_ERROR
    )


def _errored(result: Result) -> bool:
    if result.failure_reason == _PROVIDER_ERROR:
        return True
    if result.grading_result:
        return False
    # Older versions give no reason for a provider's error.
    was_graded = result.success or result.named_scores or result.failure_reason == _ASSERTION_FAILED
    return not was_graded and not _has_no_output(result)


def _is_stripped(result: Result) -> bool:
    return result.grading_result is None and not _errored(result) and not _has_no_output(result)


def _tries(rows: ExportRows, column: Column) -> list[_Try]:
    if mark_unanswered((test, result.grading_result) for _, test, result in column.results):
        rows.note("A 0 for which a judge sent no reply and used no tokens counts as unscored.")
    checks: list[list[Check]] = [
        checks_of(test.assertions or (), None if _errored(result) else result.grading_result)
        for _, test, result in column.results
    ]
    invert_negated(checks)
    # Until promptfoo weighted them, the assertions of a metric were added up.
    is_sum = bool(column.totals and column.totals.named_scores) and not (
        column.totals and column.totals.named_score_weights
    )
    tries = []
    for (place, test, result), its in zip(column.results, checks, strict=True):
        grading, named = result.grading_result, result.named_scores or {}
        weights = (grading and grading.named_score_weights) or {}
        by_metric = measures(test, its, weights)
        if grading is None:
            for name, each in by_metric.items():
                if _has_no_output(result):
                    score = 0 if each.is_verdict else None
                    by_metric[name] = each._replace(score=score, passed=False)
                elif _is_stripped(result):
                    score_left = stripped_score(each.checks, named.get(name), is_sum)
                    by_metric[name] = each._replace(score=score_left)
        case = add_case(rows, place, test)
        tries.append(_Try(case, test, result, by_metric, named, weights, its))
    if not any(each.result.grading_result for each in tries) and any(
        _is_stripped(each.result) for each in tries
    ):
        rows.note(
            "The grading results were stripped, so a 0 from a judge or a script cannot be told "
            "from its failure and counts as unscored. "
            "Export again without PROMPTFOO_STRIP_GRADING_RESULT."
        )
    return tries


def _add_values(rows: ExportRows, tries: list[_Try]) -> set[str]:
    """Add every try's scores and verdicts, and return the metrics' names."""
    declared = {name for each in tries for name in each.by_metric}
    # A metric is pass/fail only if every test feeds it one pass/fail assertion.
    scores = {name for each in tries for name, its in each.by_metric.items() if not its.is_verdict}
    # Scripts add scores that no assertion declares.
    undeclared = {
        name for each in tries for name in each.named_scores if name not in each.by_metric
    }
    if not all(map(_is_score_name, undeclared)):
        rows.note("Left out scores that no assertion declares and whose names are free text.")
    extras = sorted(filter(_is_score_name, undeclared))

    for case, test, result, by_metric, named, _, checks in tries:
        for name, measure in by_metric.items():
            _add_measure(rows, case, test, name, measure, is_score=name in scores)
        measured = by_metric.values()
        ungraded = _errored(result) or any(each.score is None for each in measured)
        for name in extras:
            if name not in by_metric and (name in named or (ungraded and _runs_a_script(test))):
                rows.add_score(case, name, None if ungraded else named[name])
        if by_metric:
            ungraded = ungraded or bool(result.grading_result and threw(result.grading_result))
            # A rubric is guarded under its own metric. This one only shows that a model judged.
            by_model = not ungraded and any(each.rubric for each in measured)
            asked = demanded(test, checks, with_thresholds=True)
            rows.add_verdict(
                case,
                _WHOLE_TEST,
                None if ungraded and not _has_no_output(result) else result.success,
                judge=joined([each.judge for each in measured]),
                rubric=_WHOLE_TEST if by_model else None,
                checks=None if ungraded else f"{asked}\0{test.assert_scoring_function}",
                threshold=test.threshold,
                deterministic=not test.assert_scoring_function
                and all(each.by_code for each in measured),
            )
    return declared.union(extras)


def _is_score_name(name: str) -> bool:
    """One token, or a short word in any script. Some scripts write sentences without spaces."""
    is_word = all(each in "_-" or unicodedata.category(each)[0] in "LMN" for each in name)
    return ExportRows.is_name(name) or (is_word and 0 < len(name) <= _LONGEST_WORD)


def _runs_a_script(test: Test) -> bool:
    return bool(test.assert_scoring_function) or any(
        kind(each.type).scored_by == "script" for each, _ in checks_of(test.assertions or (), None)
    )


def _add_measure(
    rows: ExportRows, case: int, test: Test, name: str, measure: Measure, is_score: bool
) -> None:
    score, passed, _, is_plain, judge, rubric, threshold, by_code, checks = measure
    first, version, better = checks[0][0], None, None
    scored_by, _, negated, base = kind(first.type)
    if threshold is not None and not (is_plain and scored_by == "script"):
        # It may apply to a distance, a time or one of several scores, so it shows no direction.
        version, threshold = f"threshold={threshold:.15g}", None
    if score is None:
        rubric = None
    elif base == "cost" and first.threshold is None:
        better = "lower"
    elif negated and scored_by == "script" and not 0 <= round(score, 9) <= 1:
        rows.leave_out(name, f"promptfoo does not invert the score of not-{base}. Use its verdict.")
    how: dict[str, Any] = {
        "judge": judge,
        "version": version,
        "threshold": threshold,
        "deterministic": by_code,
        "rubric": rubric,
        "checks": None if score is None else _checks_of_metric(test, checks),
    }
    if is_score:
        rows.add_score(case, name, score, better=better, **how)
        rows.add_verdict(case, f"{name} passed", passed, **how)
    else:
        rows.add_verdict(case, name, score, better=better, **how)


def _checks_of_metric(test: Test, checks: list[Check]) -> str:
    """A lone assertion's threshold is in the judge's version already."""
    every = list(checks)
    for one, outcome in checks:
        if one.type == SET:
            every += checks_of(one.members, outcome)
    return demanded(test, every, with_thresholds=len(every) > 1)


def _state_test_count(
    rows: ExportRows, tries: list[_Try], totals: Totals, metrics: set[str]
) -> None:
    counted = (totals.test_pass_count or 0) + totals.test_fail_count + totals.test_error_count
    if counted > len(tries):
        why = f"promptfoo counts {counted:.0f} results, but the file has {len(tries)}."
        verdicts = {
            f"{name} passed"
            for each in tries
            for name, measure in each.by_metric.items()
            if not measure.is_verdict
        }
        for name in sorted({*metrics, *verdicts, _WHOLE_TEST}):
            rows.leave_out(name, why)
    types = {each.type for one in tries for its in one.by_metric.values() for each, _ in its.checks}
    if counted and types and types.isdisjoint(_LATE_TYPES):
        # Tests without assertions pass, and so may one whose judge failed.
        passes = sum(each.result.success for each in tries)
        rows.state_total(_WHOLE_TEST, totals.test_pass_count, how=lambda _: passes, unscored=0)


def _state_named_totals(
    rows: ExportRows, tries: list[_Try], totals: Totals, metrics: set[str], derived: list[str]
) -> None:
    # Stripping removes the weights that went into the totals.
    if any(_is_stripped(each.result) for each in tries):
        return
    # promptfoo's own figure for a try, where ours is weighted, merged, inverted or withheld.
    as_written: dict[str, dict[int, float]] = defaultdict(dict)
    for case, _, _, by_metric, named, weights, _ in tries:
        for name in by_metric.keys() | named.keys():
            ours, weight = by_metric.get(name), _number(weights.get(name, 1))
            if not (ours and ours.is_plain and weight == 1 and ours.checks[0][0].metric):
                as_written[name][case] = _number(named.get(name)) * weight
    for name, total in totals.named_scores.items():
        if name in derived or not isinstance(total, int | float):
            continue
        if name in metrics:
            rows.state_total(name, total, how=partial(_sum, as_written[name]), unscored=0)
        elif _is_score_name(name):
            rows.state_total(name, total)


def _sum(as_written: Mapping[int, float], values: Mapping[int, float]) -> float:
    return sum(as_written.get(case, value) for case, value in values.items())


def _number(value: object) -> float:
    return value if isinstance(value, int | float) and abs(value) < 1e300 else 0
