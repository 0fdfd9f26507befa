"""lm-evaluation-harness's samples files, singly or as the folder that holds a run."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from msgspec import Struct

from oloproof_core import ExportRows, Imported, ImportOptions, Source, hookimpl, quote
from oloproof_plugins.importers._typed_json import (
    convert,
    opening_keys,
    read_json,
    read_json_lines,
)

_SAMPLES_FILE = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
_CODE_VERDICT = re.compile(
    r"acc(_norm|_bytes|_mutual_info)?|exact_match|em|prompt_level_(strict|loose)_acc"
)
_CODE_SCORE = re.compile(r"f1|(bleu|rouge[12L])(_max|_diff|_acc)?")
# What these store for a case is a number, but their result is not the mean of it.
_NOT_MEANS = {"perplexity": "perplexity", "bypass": "bypass"}


class _Sample(Struct):
    doc: dict[str, Any]
    doc_id: int
    doc_hash: str
    filter: str
    metrics: list[str]


class _MetricConfig(Struct):
    metric: Any = None
    aggregation: Any = None


class _TaskConfig(Struct):
    metric_list: list[_MetricConfig] | None = None


class _Results(Struct):
    configs: dict[str, _TaskConfig] = {}
    higher_is_better: dict[str, dict[str, bool | None] | None] = {}


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    if source.path.is_dir():
        return bool(_runs(source.path))
    keys = opening_keys(source)
    _refuse_aggregates(source, keys)
    return {"doc_id", "doc"} <= keys


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    _refuse_aggregates(source, opening_keys(source))
    rows = ExportRows(source, options, tool="lm-eval")
    if not source.path.is_dir():
        _add_samples(rows, source, _results(rows, source.path), place_prefix="")
    elif runs := _runs(source.path):
        files = runs[rows.select({name: name.split("/") for name in runs})]
        results = _results(rows, files[0])
        for path in files:
            _add_samples(rows, Source(path), results, place_prefix=f"{path.name}, ")
    else:
        raise source.error("the folder has no samples_*.jsonl. Run lm_eval with --log_samples.")
    return rows.imported()


def _refuse_aggregates(source: Source, keys: set[str]) -> None:
    if "results" in keys and (
        keys & {"configs", "group_subtasks"} or source.path.match("results_????-??-??T*.json")
    ):
        raise source.error(
            "this is lm-evaluation-harness's file of averages, which has no score for each case. "
            "Give its folder or a samples_*.jsonl file; lm_eval writes those with --log_samples."
        )


def _runs(folder: Path) -> dict[str, list[Path]]:
    """Samples files by run. The harness puts them in a folder for each model."""
    runs = defaultdict(list)
    for path in sorted([*folder.glob("samples_*.jsonl"), *folder.glob("*/samples_*.jsonl")]):
        if named := _SAMPLES_FILE.fullmatch(path.name):
            runs[path.relative_to(folder).with_name(named["time"]).as_posix()].append(path)
    return runs


def _results(rows: ExportRows, samples: Path) -> _Results:
    """The results file written with these samples, which alone describes the metrics."""
    if named := _SAMPLES_FILE.fullmatch(samples.name):
        # With `--output_path NAME.json` the harness puts NAME in place of "results".
        for path in sorted(samples.parent.glob(f"*_{named['time']}.json")):
            return read_json(Source(path), _Results)
    else:
        rows.note("The file was renamed, so its case ids do not start with the task's name.")
    rows.note(
        "The run's results file is not beside it, so higher is assumed to be better. "
        "Where lower is better, say so in the policy."
    )
    return _Results()


def _add_samples(rows: ExportRows, file: Source, results: _Results, place_prefix: str) -> None:
    named = _SAMPLES_FILE.fullmatch(file.path.name)
    task = named["task"] if named else ""
    configured = results.configs.get(task, _TaskConfig()).metric_list or []
    aggregations = _NOT_MEANS | {
        str(each.metric): each.aggregation for each in configured if each.aggregation
    }
    directions = {
        metric: "higher" if higher else "lower"
        for metric, higher in (results.higher_is_better.get(task) or {}).items()
        if higher is not None
    }
    for place, line in read_json_lines(file, dict[str, Any]):
        sample = convert(file, line, _Sample, place)
        case = rows.add_case(
            place_prefix + place,
            name=sample.doc.get("id"),
            inputs=sample.doc_hash,
            fields={"doc": sample.doc, "doc_id": sample.doc_id, "doc_hash": sample.doc_hash},
            group=task,
        )
        for metric in sample.metrics:
            if metric not in line:
                raise file.error(f"the metric {quote(metric)} has no value. Run it again.", place)
            if aggregations.get(metric, "mean") not in ("mean", "nanmean"):
                rows.note(f"Left out {quote(metric)}: its result is not a mean over cases.")
                continue
            value = line[metric]
            is_code_verdict = bool(_CODE_VERDICT.fullmatch(metric))
            add = rows.add_verdict if is_code_verdict or isinstance(value, bool) else rows.add_score
            add(
                case,
                metric if sample.filter == "none" else f"{metric} {sample.filter}",
                value,
                better=directions.get(metric),
                deterministic=is_code_verdict or bool(_CODE_SCORE.fullmatch(metric)),
            )
