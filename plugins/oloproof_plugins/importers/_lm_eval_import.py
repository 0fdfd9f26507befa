"""Reads what lm-evaluation-harness wrote. It is loaded only then, so other formats start sooner."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from oloproof_core import ExportRows, Imported, ImportOptions, Source, quote
from oloproof_plugins.importers._lm_eval_results import TOLERANCE, Measure, Results
from oloproof_plugins.importers._lm_eval_samples import TaskSamples
from oloproof_plugins.importers._opening import opening_keys
from oloproof_plugins.importers._typed_json import read_json
from oloproof_plugins.importers.lm_eval import (
    SAMPLES_FILE,
    UNDATED_RESULTS,
    is_array,
    refuse_aggregates,
    runs_in,
)

_CODE_VERDICT = re.compile(
    r"acc(_norm|_bytes|_mutual_info)?|exact_match|em|prompt_level_(strict|loose)_acc"
)
_CODE_SCORE = re.compile(r"f1|(bleu|rouge[12L])(_max|_diff|_acc)?|pass(@|_at_)(\d+|k)|math_verify")


def import_file(source: Source, options: ImportOptions) -> Imported:
    """Read one task's samples, or those of every task in a run."""
    refuse_aggregates(source, opening_keys(source))
    rows = ExportRows(source, options, tool="lm-eval")
    is_folder = source.path.is_dir()
    if not is_folder:
        files = [source]
    elif runs := runs_in(source.path):
        files = list(map(Source, runs[rows.select({name: name.split("/") for name in runs})]))
    else:
        raise source.error("the folder has no samples_*.jsonl. Run lm_eval with --log_samples.")
    results = _results(rows, files[0])
    tasks: dict[str, TaskSamples] = {}
    for file in files:
        task = _task(file.path, results)
        if not task:
            rows.note("The file was renamed, so its case ids do not start with the task's name.")
        if task in tasks:
            raise source.error("it holds two samples files of one task. Give one of them.")
        prefix = f"{file.path.name}, " if is_folder else ""
        tasks[task] = TaskSamples(rows, file, task, results, prefix)
        tasks[task].add_absent(options)

    sizes: dict[Measure, dict[str, int]] = defaultdict(dict)
    for task in [*tasks, *(results.configs if is_folder else ())]:
        held = tasks[task].values if task in tasks else {}
        for measure in [*held, *results.measures(task)]:
            size = len(held[measure]) if measure in held else results.size(task)
            sizes[measure][task] = size
    for measure, by_task in sizes.items():
        criteria = results.criteria(measure, by_task)
        if measure.name not in criteria:
            example = re.sub(r"[\W_]+", "_", next(iter(criteria))).lower()
            rows.leave_out(
                measure.name,
                "the harness does not pool the cases of these tasks, so each task or group has a "
                f"criterion of its own, such as {quote(example)}.",
            )
        for criterion, members in criteria.items():
            for task in members:
                values = tasks[task].values.get(measure) if task in tasks else None
                _add_task(rows, criterion, task, measure, values, results)
    return rows.imported()


def _add_task(
    rows: ExportRows,
    criterion: str,
    task: str,
    measure: Measure,
    values: Mapping[int, object] | None,
    results: Results,
) -> None:
    metric = measure.metric
    if not results.is_mean(task, metric):
        rows.leave_out(criterion, "its result is not a mean over cases.")
        return
    if values is None:
        rows.leave_out(criterion, f"the results cover {quote(task)}, but no samples of it do.")
        return
    is_verdict = bool(_CODE_VERDICT.fullmatch(metric))
    better, rubric = results.better(task, metric), results.grading(task, metric)
    by_code = rubric is None and (is_verdict or bool(_CODE_SCORE.fullmatch(metric)))
    checks = results.settings(task, metric) if by_code else None
    for case, value in values.items():
        add = rows.add_verdict if is_verdict or isinstance(value, bool) else rows.add_score
        add(
            case,
            criterion,
            value,
            better=better,
            deterministic=by_code,
            rubric=rubric,
            checks=checks,
        )
    rows.state_total(criterion, results.total(task, measure), cases=values, tolerance=TOLERANCE)


def _results(rows: ExportRows, samples: Source) -> Results:
    """The results file written with these samples, which alone describes the metrics."""
    pattern = UNDATED_RESULTS if is_array(samples) else None
    if named := SAMPLES_FILE.fullmatch(samples.path.name):
        # With `--output_path NAME.json` the harness puts NAME in place of "results".
        pattern = f"*_{named['time']}.json"
    for path in sorted(samples.path.parent.glob(pattern)) if pattern else ():
        return read_json(Source(path), Results)
    rows.note(
        "The run's results file is not beside it, so higher is assumed to be better and the "
        "harness's totals are not checked. Where lower is better, say so in the policy."
    )
    return Results()


def _task(samples: Path, results: Results) -> str:
    """Only a file's name tells its task. Up to 0.4.2 the task comes after the model's settings."""
    if named := SAMPLES_FILE.fullmatch(samples.name):
        return named["task"]
    return max((t for t in results.configs if samples.stem.endswith(f"_{t}")), key=len, default="")
