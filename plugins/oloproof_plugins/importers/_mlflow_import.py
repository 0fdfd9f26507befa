"""Reads what MLflow wrote. It is loaded only then, so other formats start sooner."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from oloproof_core import ExportRows, Imported, ImportOptions, Source, hashed_id
from oloproof_core.kit import option
from oloproof_plugins.importers._mlflow_traces import Assessment, Trace, read_traces
from oloproof_plugins.importers._results import Result, add_results, value_of

_DIGEST = "mlflow.assessment.scorerDigest"
_BY_CODE = {"regex_match", "pii_detection", "response_length"}
_EXPECTATIONS_READ = {
    "correctness": ("expected_response", "expected_facts"),
    "equivalence": ("expected_response",),
    "retrieval_sufficiency": ("expected_response", "expected_facts"),
    "expectations_guidelines": ("guidelines",),
}

Traces = list[tuple[str, Trace]]


def import_file(source: Source, options: ImportOptions) -> Imported:
    """Read one evaluation's traces."""
    rows = ExportRows(source, options, tool="mlflow")
    run, traces = _selected(rows, list(read_traces(source, options)))
    if options.case_id is None:
        _check_inputs_differ(source, traces)
    openings = _session_openings(traces)
    feedback = [each for _, trace in traces for each in trace.feedback]
    scored = {each.assessment_name for each in feedback if each.source.source_type != "HUMAN"}
    tries = {}
    for place, trace in traces:
        results = list(_results(rows, trace, run, scored))
        expected = {e.assessment_name: e.expectation for e in trace.assessments if e.expectation}
        for result in results:
            if keys := _EXPECTATIONS_READ.get(result.name):
                result.checks = [result.checks, *map(expected.get, keys)]
        tags = {"tags": _users_own(trace.tags), "metadata": _users_own(trace.trace_metadata)}
        case = rows.add_case(
            place,
            name=trace.tags.get("case_id"),
            inputs=(inputs := trace.inputs),
            fields=tags | {"request": inputs},
            tags=tags,
            # A scorer of whole conversations leaves its feedback on the first turn only.
            expects_all=trace.state != "OK" or not (results or trace.session),
            apart_by=(expected,),
            cluster=openings.get(trace.session),
        )
        if options.amounts and trace.state == "OK":
            rows.add_amounts(case, trace.amounts())
        tries[case] = results
    add_results(rows, tries)
    return rows.imported()


def _users_own(entries: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in entries.items() if not key.startswith("mlflow.")}


def _selected(rows: ExportRows, traces: Traces) -> tuple[str | None, Traces]:
    """One evaluation and its traces. Scoring traces again adds to their assessments."""
    runs = sorted({each.run for _, trace in traces for each in trace.feedback if each.run})
    if len(runs) < 2:
        return None, traces
    shown = {run if rows.is_name(run) else hashed_id(run): run for run in runs}
    run = shown[rows.select({name: [name[:8]] for name in shown})]
    scored = [any(each.run == run for each in trace.feedback) for _, trace in traces]
    callers = {trace.run for (_, trace), has in zip(traces, scored, strict=True) if has}
    return run, [
        (place, trace)
        for (place, trace), has in zip(traces, scored, strict=True)
        if has or trace.run == run or (trace.run in callers and not trace.feedback)
    ]


def _check_inputs_differ(source: Source, traces: Traces) -> None:
    seen: Counter[object] = Counter()
    for place, trace in traces:
        if "case_id" not in trace.tags and trace.is_cut_short:
            seen[trace.inputs] += 1
            if seen[trace.inputs] > 1:
                raise source.error(
                    "its input was cut short, and what is left is the same as another trace's. "
                    f"Export the spans too, or pick a tag with {option('case_id', 'KEY')}.",
                    place,
                )


def _session_openings(traces: Traces) -> dict[str | None, object]:
    """What each conversation began with. Its id is new in every run, but that is not."""
    sessions = defaultdict(list)
    for _, trace in traces:
        if trace.session:
            sessions[trace.session].append(trace)
    if len(sessions) < 2 or all(len(turns) == 1 for turns in sessions.values()):
        return {}
    return {
        session: [min(turns, key=lambda turn: str(turn.request_time)).inputs]
        for session, turns in sessions.items()
    }


def _results(rows: ExportRows, trace: Trace, run: str | None, scored: set[str]) -> Iterator[Result]:
    replacements = {each.overrides: each for each in trace.feedback if each.overrides}
    ids = {each.assessment_id for each in trace.feedback}
    alike = defaultdict(list)
    for first in trace.feedback:
        if (first.overrides and first.overrides in ids) or (run and first.run not in (run, None)):
            continue
        last, left = first, replacements and dict(replacements)
        while last.assessment_id in left:
            last = left.pop(last.assessment_id)
            rows.note("Where feedback was overridden, its replacement is read.")
        result = _result(first, last, failed=trace.state != "OK")
        if first.source.source_type == "HUMAN" and result.name in scored:
            result.name += " by people"
        alike[result.name, result.evaluator].append(result)
    for results in alike.values():
        yield results[0] if len(results) == 1 else _mean(rows, results)


def _result(first: Assessment, last: Assessment, *, failed: bool) -> Result:
    assert last.feedback is not None
    kind, digest = first.source.source_type, first.stated(_DIGEST)
    return Result(
        first.assessment_name,
        None if last.valid is False else last.feedback.value,
        failed=failed or bool(last.feedback.error or last.error),
        reason=last.rationale,
        evaluator=digest,
        judge=first.source.source_id if kind in ("LLM_JUDGE", "AI_JUDGE") else None,
        rubric=first.stated("guideline") or (None if kind == "CODE" else digest),
        checks=digest if kind == "CODE" else None,
        by_code=kind == "CODE" and first.assessment_name in _BY_CODE,
    )


def _mean(rows: ExportRows, results: Sequence[Result]) -> Result:
    """One scorer's feedback on several chunks or spans of a trace."""
    rows.note("Where a trace has several values under one name, their mean is read.")
    values = [None if each.failed else value_of(rows, each) for each in results]
    numbers = [value for value in values if isinstance(value, int | float)]
    merged = results[0]
    merged.is_verdict = all(isinstance(number, bool) for number in numbers)
    merged.reason = None
    merged.value = fmean(numbers) if len(numbers) == len(values) else None
    return merged
