"""DeepEval's test run files."""

import re
from typing import Any

from msgspec import Struct

from oloproof_core import ExportRows, Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._typed_json import opening_keys, read_json

# A position, or the name of the pytest function that happened to run the case.
_DEFAULT_NAME = re.compile(r"conversational_test_case_\d+|test_\D.*")
# Json Correctness names a model, but only to word its reason.
_CODE_ONLY_VERDICTS = {"Exact Match", "Pattern Match", "Json Correctness"}


class _Metric(Struct, rename="camel", gc=False):
    name: str
    score: float | None = None
    success: bool | None = None
    threshold: float | None = None
    strict_mode: bool | None = None
    evaluation_model: str | None = None
    error: str | None = None


class _Turn(Struct, gc=False):
    role: str
    content: Any = None


class _Case(Struct, rename="camel"):
    name: str | None = None
    input: Any = None
    scenario: str | None = None
    turns: list[_Turn] | None = None
    metrics_data: list[_Metric] | None = None
    metadata: dict[str, Any] | None = None
    additional_metadata: dict[str, Any] | None = None


class _TestRun(Struct, rename="camel"):
    test_cases: list[_Case] = []
    conversational_test_cases: list[_Case] = []
    test_run_data: "_TestRun | None" = None


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    return bool(opening_keys(source) & {"testCases", "conversationalTestCases", "testRunData"})


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    run = read_json(source, _TestRun)
    run = run.test_run_data or run
    rows = ExportRows(source, options, tool="deepeval")
    for section, cases in [
        ("testCases", run.test_cases),
        ("conversationalTestCases", run.conversational_test_cases),
    ]:
        for index, case in enumerate(cases):
            inputs = _inputs(case)
            handle = rows.add_case(
                f"{section}[{index}]",
                name=None if _DEFAULT_NAME.fullmatch(case.name or "") else case.name,
                inputs=inputs,
                fields={
                    "name": case.name,
                    "input": inputs,
                    "scenario": case.scenario,
                    "metadata": case.metadata or case.additional_metadata,
                },
                expects_all=not case.metrics_data,
            )
            for metric in case.metrics_data or ():
                _add_metric(rows, handle, metric)
    return rows.imported()


def _inputs(case: _Case) -> object:
    if case.turns is None:
        return case.input
    return [case.scenario, [turn.content for turn in case.turns if turn.role == "user"]]


def _add_metric(rows: ExportRows, case: int, metric: _Metric) -> None:
    name, score, passed, threshold = metric.name, metric.score, metric.success, metric.threshold
    if metric.error is not None or score is None or score != score:
        score = passed = None
    by_code = name in _CODE_ONLY_VERDICTS and (
        metric.evaluation_model is None or name == "Json Correctness"
    )
    judge = None if by_code else metric.evaluation_model
    if (by_code or metric.strict_mode) and score in (None, 0, 1):
        verdict = score if passed is None else passed
        rows.add_verdict(
            case, name, verdict, judge=judge, threshold=threshold, deterministic=by_code
        )
    else:
        # Several metrics changed direction between releases, so only a verdict can tell it.
        better = None
        if threshold is None:
            rows.note(
                "A metric with no threshold does not show which way is better, so higher is "
                "assumed. Where lower is better, say so in the policy."
            )
        elif score is not None and passed is not None and score != threshold:
            better = "higher" if passed == (score > threshold) else "lower"
        rows.add_score(case, name, score, judge=judge, threshold=threshold, better=better)
    if threshold is not None:
        rows.add_verdict(
            case, f"{name} passed", passed, judge=judge, threshold=threshold, deterministic=by_code
        )
