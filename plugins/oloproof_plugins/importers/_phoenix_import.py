"""Reads what Phoenix wrote. It is loaded only then, so other formats start sooner."""

import re
from collections import defaultdict
from typing import Any

from msgspec import Struct

from oloproof_core import ExportRows, Imported, ImportOptions, Source
from oloproof_plugins.importers._amounts import reported, seconds
from oloproof_plugins.importers._records import Record, nested, records
from oloproof_plugins.importers._results import Result, add_results, typed
from oloproof_plugins.importers._typed_json import convert

_COLUMN = re.compile(
    r"annotation_(.+)_(label|score|explanation|metadata|annotator_kind|error)", re.DOTALL
)
# Phoenix's own evaluators give these labels 1 in some releases and 0 in others.
_BAD_LABELS = {"hallucinated", "toxic", "unfaithful", "incorrect", "unrelated", "irrelevant"}
_GOOD_LABELS = {"factual", "non-toxic", "faithful", "correct", "relevant", "grounded"}
_DIRECTIONS = {"maximize": "higher", "minimize": "lower"}


class _Annotation(Struct, gc=False):
    name: str
    label: Any = None
    score: Any = None
    explanation: Any = None
    error: Any = None
    metadata: Any = None


_ANNOTATIONS = list[_Annotation]


def import_file(source: Source, options: ImportOptions) -> Imported:
    """Read one experiment."""
    rows = ExportRows(source, options, tool="phoenix")
    tries = {}
    runs = [(place, run, _results(source, place, run)) for place, run in records(source, options)]
    for place, run, results in sorted(runs, key=lambda each: _repetition(each[1])):
        inputs, example = nested(run.get("input")), run.get("example_id")
        metadata, crashed = nested(run.get("metadata")), bool(run.get("error"))
        # An example's id is a row number on one server, which a fresh upload changes.
        case = rows.add_case(
            place,
            inputs=inputs,
            fields={"example_id": example, "input": inputs, "metadata": metadata},
            tags={"metadata": metadata, "input": inputs},
            expects_all=True,
            apart_by=(nested(run.get("reference_output")), example),
        )
        if options.amounts and not crashed:
            counts = (typed(run.get(f"{part}_token_count")) for part in ("prompt", "completion"))
            latency = seconds(typed(run.get("latency_ms")))
            rows.add_amounts(case, {"latency": latency, "tokens": reported(*counts)})
        tries[case] = results
    add_results(rows, tries)
    return rows.imported()


def _repetition(run: Record) -> float:
    number = typed(run.get("repetition_number"))
    return number if isinstance(number, int | float) else 1


def _results(source: Source, place: str, run: Record) -> list[Result]:
    annotations = convert(source, _annotations(run), _ANNOTATIONS, place)
    # These are most of a file, and need not stay in memory.
    run["annotations"] = run["output"] = None
    # Evaluators also run on a failed task, and may give its missing output a 0.
    crashed = bool(run.get("error"))
    return [_result(each, crashed) for each in annotations]


def _annotations(run: Record) -> object:
    if "annotations" in run:
        return nested(run["annotations"]) or []
    by_name: dict[str, Record] = defaultdict(dict)
    for column, cell in run.items():
        if cell is not None and (match := _COLUMN.fullmatch(column)):
            by_name[match[1]] |= {"name": match[1], match[2]: cell}
    return list(by_name.values())


def _result(annotation: _Annotation, task_failed: bool) -> Result:
    score, label = typed(annotation.score), annotation.label
    word = str(label).strip().lower()
    model = better = None
    if annotation.metadata and isinstance(metadata := nested(annotation.metadata), dict):
        model, better = metadata.get("model"), _DIRECTIONS.get(str(metadata.get("direction")))
    if better is None and (word in _BAD_LABELS or word in _GOOD_LABELS) and score in (0, 1):
        better = "lower" if (word in _BAD_LABELS) == (score == 1) else "higher"
    return Result(
        annotation.name,
        label if score is None else score,
        failed=task_failed or bool(annotation.error) or word == "not_parsable",
        reason=str(annotation.explanation or "") if not score else None,
        judge=model if isinstance(model, str) else None,
        better=better,
        is_verdict=label is not None,
    )
