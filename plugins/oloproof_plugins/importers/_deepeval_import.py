"""Reads what DeepEval wrote. It is loaded only then, so other formats start sooner."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import asdict, replace

from oloproof_core import ExportRows, Imported, ImportOptions, Source
from oloproof_plugins.importers._deepeval_cases import add_case, amounts, find_twins
from oloproof_plugins.importers._deepeval_run import Case, Metric, Run, Stated, logs_a_rubric
from oloproof_plugins.importers._typed_json import read_json

# Json Correctness names a model, but only to word its reason.
_CODE_ONLY_VERDICTS = {"Exact Match", "Pattern Match", "Json Correctness"}
_AGAINST_EXPECTED = {"Exact Match", "Contextual Precision", "Contextual Recall"}
_LOG_SECTION = " \n \n"
_RESULTS_TO_FIX_STEPS = 3


class _Mean(Metric, gc=False):
    """Several results of one case as one. Only the single results show which way is better."""

    better: str | None = None


class _OfPart(NamedTuple):
    """A metric that scored one span or turn. DeepEval's totals may pass over a bare case's."""

    case: int
    part: str
    metric: Metric
    case_is_bare: bool


def import_file(source: Source, options: ImportOptions) -> Imported:
    run = read_json(source, Run)
    run = run.test_run_data or run
    if run.test_run_link and not (run.test_cases or run.conversational_test_cases):
        raise source.error(
            "it holds only a link, because DeepEval uploaded the run. "
            "Set DEEPEVAL_RESULTS_FOLDER, run it again, and give the test_run file saved there."
        )
    rows = ExportRows(source, options, tool="deepeval")
    twins = find_twins(run.test_cases)
    own: dict[str, list[tuple[int, Metric]]] = defaultdict(list)
    of_parts: dict[str, list[_OfPart]] = defaultdict(list)
    expected: dict[int, object] = {}
    for section, cases in [
        ("testCases", run.test_cases),
        ("conversationalTestCases", run.conversational_test_cases),
    ]:
        for index, case in enumerate(cases):
            metrics = _own_metrics(case)
            parts = list(_part_metrics(case)) if case.trace or case.turns or case.test_cases else ()
            handle = add_case(rows, twins, f"{section}[{index}]", case, bool(metrics or parts))
            expected[handle] = case.expected_output
            if options.amounts:
                rows.add_amounts(handle, amounts(case))
            for metric in metrics:
                own[metric.name].append((handle, metric))
            for part, metric in parts:
                found = _OfPart(handle, part, metric, case.metrics_data is None)
                of_parts[metric.name].append(found)
            _add_other_results(rows, handle, case)

    stated = {each.metric: each for each in run.metrics_scores or ()}
    for name in {**own, **of_parts, **stated}:
        criteria = _by_criterion(name, own[name], of_parts[name])
        for criterion, results in criteria.items():
            _add_metric(rows, criterion, name, results, expected)
        if name in stated:
            _state_totals(rows, stated[name], criteria, own[name], of_parts[name])
    return rows.imported()


def _own_metrics(case: Case) -> list[Metric]:
    metrics = case.metrics_data or case.metrics_metadata or []
    if case.trace is None or not case.trace.metrics_data:
        return metrics
    # DeepEval copies a trace's metrics to its case.
    copied = {metric.name for metric in metrics}
    return metrics + [each for each in case.trace.metrics_data if each.name not in copied]


def _part_metrics(case: Case) -> Iterator[tuple[str, Metric]]:
    for turn in case.turns or case.test_cases or ():
        for metric in turn.metrics_data or turn.metrics_metadata or ():
            yield "turn", metric
    for span_type, span in case.trace.spans() if case.trace else ():
        for metric in span.metrics_data or ():
            yield span.name if span.name and ExportRows.is_name(span.name) else span_type, metric


def _add_other_results(rows: ExportRows, handle: int, case: Case) -> None:
    if case.classifications:
        rows.note("Left out classifications, which are labels and not scores.")
    if judged := case.expectations_data:
        conditions = sorted(f"{each.kind} {each.condition}" for each in judged.verdicts)
        passed = judged.success if judged.error is None else None
        judge = judged.evaluation_model
        rows.add_verdict(handle, "Expectations", passed, judge=judge, rubric=conditions or None)


def _by_criterion(
    name: str, own: list[tuple[int, Metric]], of_parts: list[_OfPart]
) -> dict[str, list[tuple[int, Metric]]]:
    """A metric that scores several kinds of thing is a criterion for each."""
    is_shared = bool(own) or len({each.part for each in of_parts}) > 1
    grouped: dict[str, dict[int, list[Metric]]] = defaultdict(lambda: defaultdict(list))
    for case, part, metric, _ in of_parts:
        grouped[f"{part} {name}" if is_shared else name][case].append(metric)
    return ({name: own} if own else {}) | {
        criterion: [(case, _merged(metrics)) for case, metrics in by_case.items()]
        for criterion, by_case in grouped.items()
    }


def _merged(metrics: list[Metric]) -> Metric:
    """One case's spans or turns: their mean score, which passes if they all do."""
    scores = [score for score in map(_score, metrics) if score is not None]
    if len(scores) < len(metrics):
        return replace(metrics[0], score=None)
    if len(metrics) == 1:
        return metrics[0]
    verdicts = [each.success for each in metrics]
    mean = _Mean(**asdict(metrics[0]), better=next(filter(None, map(_direction, metrics)), None))
    return replace(
        mean, score=sum(scores) / len(scores), success=None if None in verdicts else all(verdicts)
    )


def _score(metric: Metric) -> float | None:
    return metric.score if metric.error is None else None


def _direction(metric: Metric) -> str | None:
    """Several metrics changed direction between releases, so only a verdict can tell it."""
    if type(metric) is _Mean:
        return metric.better
    score, threshold = metric.score, metric.threshold
    if score is None or threshold is None or metric.success is None or score == threshold:
        return None
    return "higher" if metric.success == (score > threshold) else "lower"


def _passes_at_zero(metrics: list[Metric]) -> bool:
    """Whether a metric in strict mode, which scores 0 or 1, counts 0 as the good result."""
    strict = [each for each in metrics if each.strict_mode]
    seen = {(_score(each), each.success) for each in strict}
    if seen & {(1, True), (0, False)}:
        return False
    return bool(seen & {(0, True), (1, False)}) or any(each.threshold == 0 for each in strict)


def _add_metric(
    rows: ExportRows,
    criterion: str,
    name: str,
    results: list[tuple[int, Metric]],
    expected: Mapping[int, object],
) -> None:
    is_code, verdict_name = name in _CODE_ONLY_VERDICTS, f"{criterion} passed"
    has_rubric = logs_a_rubric(name)
    passes_at_zero = _passes_at_zero([metric for _, metric in results])
    logs = [m.verbose_logs if has_rubric and _score(m) is not None else None for _, m in results]
    rubrics = list(map(_rubric, logs))
    steps = _fixed_steps(logs, rubrics) if "GEval" in name else {}
    add_score, add_verdict = rows.add_score, rows.add_verdict
    for (case, metric), rubric in zip(results, rubrics, strict=True):
        score, threshold = _score(metric), metric.threshold
        by_code = is_code and (metric.evaluation_model is None or name == "Json Correctness")
        judge = None if by_code else metric.evaluation_model
        checks: object = steps.get(rubric)
        if score is not None and name in _AGAINST_EXPECTED:
            checks = expected[case]
        elif score is not None and name == "Pattern Match" and metric.verbose_logs:
            checks = metric.verbose_logs.partition(_LOG_SECTION)[0]
        add: Callable[..., None] = add_score
        version = better = None
        if metric.strict_mode and passes_at_zero:
            better = "lower"
        elif (by_code or metric.strict_mode) and score in (None, 0, 1):
            add = add_verdict
        elif threshold is None:
            rows.note(
                "A metric with no threshold does not show which way is better, so higher is "
                "assumed. Where lower is better, say so in the policy."
            )
        elif score is not None:
            better = _direction(metric)
        if threshold is not None and type(metric) is _Mean:
            # The threshold applied to each span, not to their mean.
            version, threshold = f"threshold={threshold:.15g}", None
        add(
            case,
            criterion,
            score,
            judge=judge,
            version=version,
            threshold=threshold,
            better=better,
            deterministic=by_code,
            rubric=rubric,
            checks=checks,
        )
        if metric.threshold is not None:
            add_verdict(
                case,
                verdict_name,
                None if score is None else metric.success,
                judge=judge,
                version=version,
                threshold=threshold,
                deterministic=by_code,
                rubric=rubric,
                checks=checks,
            )


def _rubric(logs: str | None) -> str | None:
    """What the user told the judge, from a log that goes on to what the judge said."""
    if not logs or not logs.startswith(("Criteria:\n", "Prompt Instructions:\n")):
        return None
    first, _, rest = logs.partition(_LOG_SECTION)
    # Given criteria, the judge may have written the steps.
    asked = rest.partition(_LOG_SECTION)[0] if first == "Criteria:\nNone" else first
    bands = rest.partition(f"{_LOG_SECTION}Rubric:\n")[2].partition(_LOG_SECTION)[0]
    return asked if bands in ("", "None") else f"{asked}\n{bands}"


def _fixed_steps(logs: list[str | None], rubrics: list[str | None]) -> dict[str | None, str]:
    """The evaluation steps of each rubric whose results all have the same ones.

    Unless the user gives steps, DeepEval has the judge write them anew for each case.
    """
    uses = Counter(
        (rubric, log.partition(f"{_LOG_SECTION}Evaluation Steps:\n")[2].partition(_LOG_SECTION)[0])
        for log, rubric in zip(logs, rubrics, strict=True)
        if log and rubric
    )
    results = Counter(rubrics)
    return {
        rubric: steps
        for (rubric, steps), count in uses.items()
        if _RESULTS_TO_FIX_STEPS <= count == results[rubric]
    }


def _state_totals(
    rows: ExportRows,
    stated: Stated,
    criteria: Collection[str],
    own: list[tuple[int, Metric]],
    of_parts: list[_OfPart],
) -> None:
    """DeepEval lists a metric's scores together, whatever they scored, and releases differ."""
    if stated.scores is None:
        return
    listed = [score for score in stated.scores if score is not None and score == score]
    of_cases = _listed([metric for _, metric in own])
    choices = [
        of_cases + _listed(each.metric for each in of_parts),
        of_cases + _listed(each.metric for each in of_parts if not each.case_is_bare),
        of_cases,
    ]
    counted = next((each for each in choices if len(each) == len(listed)), choices[0])
    total = sum([each.score or 0 for each in counted])
    passes = [each.success for each in counted].count(True)
    for criterion in criteria or [stated.metric]:
        for name in [criterion, f"{criterion} passed"] if counted else [criterion]:
            if len(counted) != len(listed):
                why = f"DeepEval lists {len(listed)} scores, but the cases hold {len(counted)}."
                rows.leave_out(name, why)
            elif counted:
                rows.state_total(name, sum(listed), how=lambda _: total, unscored=0)
                rows.state_total(name, stated.passes, how=lambda _: passes, unscored=0)


def _listed(metrics: Iterable[Metric]) -> list[Metric]:
    return [each for each in metrics if each.score is not None and each.success is not None]
