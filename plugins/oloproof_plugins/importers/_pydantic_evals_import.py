"""Reads what Pydantic Evals wrote. It is loaded only then, so other formats start sooner."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from oloproof_core import ExportRows, Imported, ImportOptions, Source, hashed_id
from oloproof_plugins.importers._amounts import by_usual_names, reported
from oloproof_plugins.importers._results import Result, add_results
from oloproof_plugins.importers._typed_json import read_json

_POSITION = re.compile(r"Case \d+")
_BY_CODE = {
    *("Equals", "EqualsExpected", "Contains", "IsInstance", "MaxDuration", "HasMatchingSpan"),
    *("ToolCorrectness", "TrajectoryMatch", "ArgumentCorrectness"),
    *("MaxToolCalls", "MaxModelRequests"),
}
_FIRST_ARGUMENT = {"LLMJudge": "rubric", "StructuredJudge": "questions"}
_NOT_RUBRIC = {"model", "model_settings", "score", "assertion", "evaluation_name"}


class _Evaluator(Struct):
    name: str = ""
    arguments: list[Any] | dict[str, Any] | None = None

    def settings(self) -> dict[str, Any]:
        """The arguments by name. A lone first argument is written without its name."""
        if isinstance(self.arguments, list):
            return dict(zip([_FIRST_ARGUMENT.get(self.name, "")], self.arguments, strict=False))
        return self.arguments or {}


class _Setup(NamedTuple):
    """What an evaluator's arguments say of its results."""

    identity: str | None
    judge: str | None
    told: str | None
    by_code: bool
    reads_expected: bool


_Setups = dict[tuple[str, str], _Setup]


class _Outcome(Struct, gc=False):
    name: str = ""
    value: Any = None
    reason: str | None = None
    source: _Evaluator | None = None
    evaluator_version: str | None = None


class _Case(Struct):
    name: str | None = None
    source_case_name: str | None = None
    inputs: Any = None
    expected_output: Any = None
    metadata: Any = None
    attributes: dict[str, Any] = {}
    metrics: dict[str, Any] = {}
    task_duration: float | None = None
    assertions: dict[str, _Outcome] = {}
    scores: dict[str, _Outcome] = {}
    labels: dict[str, _Outcome] = {}
    evaluator_failures: list[_Outcome] = []


class _Report(Struct):
    cases: list[_Case]
    failures: list[_Case] = []


def import_file(source: Source, options: ImportOptions) -> Imported:
    """Read one report."""
    report = read_json(source, _Report)
    rows = ExportRows(source, options, tool="pydantic-evals")
    tries = {}
    setups: _Setups = {}
    for section, cases in [("cases", report.cases), ("failures", report.failures)]:
        for index, case in enumerate(cases):
            given = case.source_case_name or case.name
            name = None if _POSITION.fullmatch(given or "") else given
            handle = rows.add_case(
                f"{section}[{index}]",
                name=name,
                inputs=case.inputs,
                fields={
                    "name": given,
                    "inputs": case.inputs,
                    "metadata": case.metadata,
                    "attributes": case.attributes,
                },
                tags={"metadata": case.metadata, "attributes": case.attributes},
                expects_all=section == "failures",
                apart_by=(name, case.expected_output, case.metadata),
            )
            if options.amounts:
                figures = {name: reported(figure) for name, figure in case.metrics.items()}
                rows.add_amounts(handle, by_usual_names(figures) | {"latency": case.task_duration})
            tries[handle] = list(_results(rows, setups, case))
    add_results(rows, tries)
    return rows.imported()


def _results(rows: ExportRows, setups: _Setups, case: _Case) -> Iterator[Result]:
    for outcomes in (case.assertions, case.scores, case.labels):
        for name, outcome in outcomes.items():
            yield _result(rows, setups, case, name, outcome, failed=False)
    for outcome in case.evaluator_failures:
        yield _result(rows, setups, case, outcome.name, outcome, failed=True)


def _result(
    rows: ExportRows, setups: _Setups, case: _Case, name: str, outcome: _Outcome, *, failed: bool
) -> Result:
    evaluator = outcome.source or _Evaluator()
    # Most cases share their evaluators.
    if (setup := setups.get(key := (evaluator.name, repr(evaluator.arguments)))) is None:
        setup = setups[key] = _setup(evaluator)
    identity, judge, told, by_code, reads_expected = setup
    if evaluator.name == "GEval":
        match evaluator.settings().get("score_range", [1, 5]):
            case [int(low), int(high)]:
                rows.state_scale(name, low, high)
    version = outcome.evaluator_version
    checks = f"{evaluator.name} {told}" if by_code else None
    return Result(
        name,
        outcome.value,
        failed=failed,
        reason=outcome.reason,
        evaluator=identity,
        judge=judge,
        version=version if not version or rows.is_name(version) else hashed_id(version),
        rubric=None if by_code else told,
        checks=[checks, case.expected_output] if reads_expected else checks,
        by_code=by_code,
    )


def _setup(evaluator: _Evaluator) -> _Setup:
    settings = evaluator.settings()
    model = settings.get("model")
    told = {key: value for key, value in settings.items() if key not in _NOT_RUBRIC}
    return _Setup(
        _identity(evaluator.name, settings),
        model if isinstance(model, str) else None,
        hashed_id(told) if told else None,
        evaluator.name in _BY_CODE,
        evaluator.name == "EqualsExpected" or bool(settings.get("include_expected_output")),
    )


def _identity(evaluator: str, settings: dict[str, Any]) -> str | None:
    """What decides the names of an evaluator's results. Its rubric may vary by case."""
    naming = [settings.get(key) for key in ("evaluation_name", "score", "assertion")]
    return f"{evaluator} {naming}" if evaluator else None
