"""lm-evaluation-harness's samples files, singly or as the folder that holds a run."""

import re
from collections import defaultdict
from pathlib import Path

from oloproof_core import Imported, ImportOptions, Source, hookimpl
from oloproof_plugins.importers._opening import opening_keys

# Up to 0.4.2 a samples file is one JSON array, whatever its suffix says.
ARRAY_OF_SAMPLES = re.compile(r'\[\s*\{\s*"doc_id"\s*:\s*\d+\s*,\s*"doc"\s*:')
SAMPLES_FILE = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
UNDATED_RESULTS = "results.json"


@hookimpl
def oloproof_recognise(source: Source) -> bool:
    """Whether this is a samples file, or a folder of them."""
    if source.path.is_dir():
        return bool(runs_in(source.path))
    keys = opening_keys(source)
    refuse_aggregates(source, keys)
    return {"doc_id", "doc"} <= keys or bool(ARRAY_OF_SAMPLES.match(source.opening))


@hookimpl
def oloproof_import(source: Source, options: ImportOptions) -> Imported:
    """Read one task's samples, or those of every task in a run."""
    from oloproof_plugins.importers._lm_eval_import import import_file

    return import_file(source, options)


def refuse_aggregates(source: Source, keys: set[str]) -> None:
    if "results" in keys and (
        keys & {"configs", "group_subtasks"} or source.path.match("results_????-??-??T*.json")
    ):
        raise source.error(
            "this is lm-evaluation-harness's file of averages, which has no score for each case. "
            "Give its folder or a samples_*.jsonl file; lm_eval writes those with --log_samples."
        )


def runs_in(folder: Path) -> dict[str, list[Path]]:
    """Samples files by run. The harness puts them in a folder for each model."""
    runs = defaultdict(list)
    for path in sorted([*folder.glob("*.jsonl"), *folder.glob("*/*.jsonl")]):
        within = path.relative_to(folder)
        if named := SAMPLES_FILE.fullmatch(path.name):
            runs[within.with_name(named["time"]).as_posix()].append(path)
        elif path.with_name(UNDATED_RESULTS).is_file() and is_array(Source(path)):
            runs[within.with_name("undated").as_posix()].append(path)
    return runs


def is_array(samples: Source) -> bool:
    return bool(ARRAY_OF_SAMPLES.match(samples.opening))
