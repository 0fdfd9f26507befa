"""promptfoo's results, JSON and JSON Lines."""

from typing import Any

from msgspec import Struct, field

from oloproof_core import ExportRows, Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._promptfoo_assertions import (
    Assertion,
    Measure,
    Outcome,
    combined_judge,
    measures,
)
from oloproof_plugins.importers._typed_json import opening_keys, read_json, read_json_lines

_ROW_KEYS = {"gradingResult", "namedScores", "promptIdx", "testIdx"}
_PROVIDER_ERROR = 2
# promptfoo adds these variables itself, with values that differ from run to run.
_RUNTIME_VARS = ("__", "_conversation", "sessionId")


class _Options(Struct):
    provider: Any = None


class _Test(Struct):
    description: str | None = None
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    assertions: list[Assertion] = field(name="assert", default_factory=list)
    options: _Options = field(default_factory=_Options)
    threshold: float | None = None


class _Labelled(Struct):
    id: str | None = None
    label: str | None = None
    raw: str | None = None


class _Row(Struct, rename="camel"):
    prompt_idx: int
    test_idx: int
    test_case: _Test
    success: bool
    failure_reason: int
    prompt: _Labelled = field(default_factory=_Labelled)
    provider: _Labelled = field(default_factory=_Labelled)
    grading_result: Outcome | None = None
    named_scores: dict[str, Any] = {}


class _Results(Struct):
    results: list[_Row]


class _Output(Struct):
    results: _Results


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    keys = opening_keys(source)
    return "evalId" in keys or bool(keys & _ROW_KEYS)


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    if opening_keys(source) & _ROW_KEYS:
        results = list(read_json_lines(source, _Row))
    else:
        listed = read_json(source, _Output).results.results
        results = [(f"results.results[{index}]", row) for index, row in enumerate(listed)]
    rows = ExportRows(source, options, tool="promptfoo")
    if results:
        column = _selected_column(rows, {row.prompt_idx: row for _, row in results})
        # JSON Lines is written as tests finish; in test order its repeats match the JSON's.
        chosen = (placed for placed in results if placed[1].prompt_idx == column)
        _add_results(rows, sorted(chosen, key=lambda placed: placed[1].test_idx))
    return rows.imported()


def _selected_column(rows: ExportRows, columns: dict[int, _Row]) -> int:
    """Each pair of a provider and a prompt is a run of its own."""
    aliases: dict[str, list[str]] = {}
    indexes: dict[str, int] = {}
    for index, row in sorted(columns.items()):
        provider, prompt = row.provider.label or row.provider.id or "", row.prompt.label or ""
        number = str(index + 1)
        # The label of an unlabelled prompt is its text.
        has_label = rows.is_name(prompt) and prompt != row.prompt.raw
        name = f"{provider if rows.is_name(provider) else 'provider'}/"
        name += prompt if has_label else f"column-{number}"
        if name in indexes:
            name += f"#{number}"
        aliases[name], indexes[name] = [provider, prompt, f"{provider}/{prompt}", number], index
    return indexes[rows.select(aliases)]


def _add_results(rows: ExportRows, results: list[tuple[str, _Row]]) -> None:
    measured = [(place, row, _measures(rows, row)) for place, row in results]
    # A metric is pass/fail only if every test feeds it one pass/fail assertion.
    scores = {name for _, _, by in measured for name, each in by.items() if not each.is_verdict}
    # Scripts and derived metrics add scores that no assertion declares.
    undeclared = {name for _, row, by in measured for name in row.named_scores.keys() - by.keys()}
    if not all(map(rows.is_name, undeclared)):
        rows.note("Left out scores that no assertion declares and whose names are free text.")
    extras = sorted(filter(rows.is_name, undeclared))

    for place, row, by_metric in measured:
        case = _add_case(rows, place, row.test_case)
        for name, (score, passed, _, judge, threshold, by_code) in by_metric.items():
            add = rows.add_score if name in scores else rows.add_verdict
            add(case, name, score, judge=judge, threshold=threshold, deterministic=by_code)
            if name in scores:
                rows.add_verdict(
                    case,
                    f"{name} passed",
                    passed,
                    judge=judge,
                    threshold=threshold,
                    deterministic=by_code,
                )
        errored = row.failure_reason == _PROVIDER_ERROR or any(
            each.score is None for each in by_metric.values()
        )
        for name in extras:
            if name not in by_metric and (errored or name in row.named_scores):
                rows.add_score(case, name, None if errored else row.named_scores[name])
        if by_metric:
            rows.add_verdict(
                case,
                "test passed",
                None if errored else row.success,
                judge=combined_judge(each.judge for each in by_metric.values()),
                threshold=row.test_case.threshold,
                deterministic=all(each.by_code for each in by_metric.values()),
            )


def _add_case(rows: ExportRows, place: str, test: _Test) -> int:
    given = test.vars or {}
    inputs = {key: value for key, value in given.items() if not key.startswith(_RUNTIME_VARS)}
    return rows.add_case(
        place,
        name=test.description,
        inputs=inputs or test.description or None,
        fields={"description": test.description, "vars": given, "metadata": test.metadata},
    )


def _measures(rows: ExportRows, row: _Row) -> dict[str, Measure]:
    test, grading = row.test_case, row.grading_result
    if row.failure_reason == _PROVIDER_ERROR:
        return measures(test.assertions, [], {}, test.vars or {}, test.options.provider)
    if grading is None:
        rows.note(
            "The grading results were stripped, so a judge's 0 cannot be told from its failure "
            "and counts as unscored. Export again without PROMPTFOO_STRIP_GRADING_RESULT."
        )
    outcomes = grading.component_results if grading else []
    stripped = row.named_scores if grading is None else {}
    return measures(test.assertions, outcomes, stripped, test.vars or {}, test.options.provider)
