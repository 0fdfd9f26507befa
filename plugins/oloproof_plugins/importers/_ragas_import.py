"""Reads what Ragas wrote. It is loaded only then, so other formats start sooner."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from types import NoneType
from typing import NamedTuple

from oloproof_core import ExportRows, Imported, ImportOptions, Source
from oloproof_plugins.importers._amounts import by_usual_names, names_an_amount
from oloproof_plugins.importers._records import (
    Record,
    nested,
    records,
)
from oloproof_plugins.importers._results import Result, add_result, typed
from oloproof_plugins.importers.ragas import (
    BY_CODE,
    FRACTION,
    LOWER_IS_BETTER,
    ONE_TO_FIVE,
    base_name,
)

_INPUTS = ("user_input", "question")
_IDS = ("case_id", "id", "question_id", "sample_id")
# In which two samples with one input may differ. The retrieved contexts are the app's output.
_DETAILS = (
    *("reference", "ground_truth", "ground_truths", "reference_contexts", "reference_context_ids"),
    *("reference_tool_calls", "reference_topics", "rubrics", "persona_name", "query_style"),
)
_OUTPUTS = ("retrieved_contexts", "retrieved_context_ids", "response", "multi_responses")
_NOT_SCORES = {*_INPUTS, *_IDS, *_DETAILS, *_OUTPUTS, "contexts", "answer", "query_length"}
_ROW_NUMBER = re.compile(r"|[Uu]nnamed:[ _]\d+(\.\d+)?|index|__index_level_0__")
_CLOSING_ROW = re.compile(r"(average|mean|avg|total)s?:?", re.IGNORECASE)
_PRINTED_RESULT = re.compile(r"MetricResult\(value=([^,)]*)(?:, reason=.(.*))?", re.DOTALL)

_AGAINST_REFERENCE = re.compile(
    r"(bleu|rouge|chrf|data_compare)_score|exact_match|string_present|factual_correctness"
    r"|answer_(correctness|similarity|accuracy)|nv_accuracy|(semantic|non_llm_string)_similarity"
    r"|(llm_)?context_(entity_)?recall"
)
_Value = tuple[object, str | None]


class _Kind(NamedTuple):
    """What a metric's name says of it."""

    metric: str
    has_rubric: bool
    reads_reference: bool
    better: str | None
    by_code: bool
    is_verdict: bool


def import_file(source: Source, options: ImportOptions) -> Imported:
    """Read one evaluation's samples."""
    rows = ExportRows(source, options, tool="ragas")
    asked_for = {options.case_id, options.cluster, *options.tags}
    unread = [name for name in (*_OUTPUTS, "contexts") if name not in asked_for]
    samples = []
    for place, row in records(source, options):
        # The retrieved passages are most of a file, and need not stay in memory.
        for name in unread:
            if isinstance(row.get(name), list):
                row[name] = None
        samples.append((place, _with_rubrics(row)))
    if samples and _is_closing_row(samples[-1][1]):
        rows.note(f"The totals or averages in {samples.pop()[0]} are no case.")
    table = [sample for _, sample in samples]
    columns = dict.fromkeys(chain.from_iterable(table))
    metrics = _metrics(rows, options, columns, table)
    kinds = list(map(_kind, metrics))
    ids, inputs, details = ([k for k in keys if k in columns] for keys in (_IDS, _INPUTS, _DETAILS))
    reads_reference = any(kind.reads_reference for kind in kinds)
    for index, (place, sample) in enumerate(samples):
        case = rows.add_case(
            place,
            name=_first(sample, ids),
            inputs=_inputs(_first(sample, inputs)),
            fields=sample,
            tags=sample,
            cluster=sample.get(options.cluster) if options.cluster else None,
            apart_by=[nested(sample[key]) for key in details if key in sample],
        )
        if options.amounts:
            figures = {name: typed(cell) for name, cell in sample.items() if name not in metrics}
            rows.add_amounts(case, by_usual_names(figures))
        reference = _reference(sample) if reads_reference else None
        for kind in kinds:
            add_result(rows, case, _result(sample, kind, metrics[kind.metric][index], reference))
    return rows.imported()


def _with_rubrics(sample: Record) -> Record:
    """The reader of Parquet and data frames gives each key of `rubrics` a column of its own."""
    if not (keys := _rubric_columns(tuple(sample))):
        return sample
    parts = {key.removeprefix("rubrics."): sample.pop(key) for key in keys}
    rubrics = {key: text for key, text in parts.items() if text is not None}
    return sample | {"rubrics": rubrics or None}


@lru_cache(maxsize=64)
def _rubric_columns(columns: tuple[str, ...]) -> list[str]:
    return [name for name in columns if name.startswith("rubrics.")]


def _is_closing_row(sample: Record) -> bool:
    texts = [cell for cell in map(typed, sample.values()) if isinstance(cell, str)]
    return len(texts) == 1 and _CLOSING_ROW.fullmatch(texts[0].strip()) is not None


def _first(sample: Record, keys: list[str]) -> object:
    for key in keys:
        if key in sample:
            return sample[key]
    return None


def _inputs(cell: object) -> object:
    inputs = nested(cell)
    if isinstance(inputs, list) and all(isinstance(turn, dict) for turn in inputs):
        # A conversation holds the app's replies too, which change from run to run.
        return [turn.get("content") for turn in inputs if turn.get("type", "human") == "human"]
    return inputs.replace("\r\n", "\n") if isinstance(inputs, str) else inputs


def _metrics(
    rows: ExportRows, options: ImportOptions, columns: Iterable[str], samples: Sequence[Record]
) -> dict[str, list[_Value]]:
    """The columns that hold scores. A blank one is a metric that failed on every sample."""
    metrics, others = {}, []
    asked_for = {options.case_id, options.cluster, *options.tags, *options.amounts}
    for name in columns:
        if name in _NOT_SCORES or name in asked_for or _ROW_NUMBER.fullmatch(name):
            continue
        is_measure = names_an_amount(name) and name not in options.scales
        is_other = is_measure or name.endswith(("_id", "_reason", "error"))
        values = [_value(sample.get(name)) for sample in samples]
        kinds = Counter([type(value) for value, _ in values])
        numbers = kinds[float] + kinds[int] + kinds[bool]
        is_score = not is_other and 2 * numbers >= len(values) - kinds[NoneType]
        if name in options.metrics if options.metrics else is_score:
            metrics[name] = values
        else:
            others.append(name)
        if name in metrics and ONE_TO_FIVE.fullmatch(name):
            rows.state_scale(name, 1, 5)
    if shown := list(filter(rows.is_name, others)):
        rows.note(f"These columns are not read as scores: {', '.join(shown)}.")
    return metrics


def _value(cell: object) -> _Value:
    """A cell's value, and its reason where an experiment saved the whole result."""
    if isinstance(cell, str) and (printed := _PRINTED_RESULT.match(cell)):
        return typed(printed[1].strip("'")), printed[2]
    return typed(cell), None


def _reference(sample: Record) -> object:
    reference = nested(sample.get("reference", sample.get("ground_truth")))
    # A table cannot say whether its 42 was a number or a text.
    text = str(typed(reference)).replace("\r\n", "\n").removesuffix(".0")
    return None if reference is None else text


def _kind(metric: str) -> _Kind:
    base = base_name(metric)
    return _Kind(
        metric,
        has_rubric="rubric" in base,
        reads_reference=bool(_AGAINST_REFERENCE.fullmatch(base)),
        better="lower" if LOWER_IS_BETTER.fullmatch(base) else None,
        by_code=bool(BY_CODE.fullmatch(base)),
        is_verdict=not (FRACTION.fullmatch(base) or ONE_TO_FIVE.fullmatch(base)),
    )


def _result(sample: Record, kind: _Kind, cell: _Value, reference: object) -> Result:
    metric, has_rubric, reads_reference, better, by_code, is_verdict = kind
    value, reason = cell
    return Result(
        metric,
        value,
        reason=reason or str(sample.get(f"{metric}_reason") or ""),
        rubric=nested(sample.get("rubrics")) if has_rubric else None,
        checks=reference if reads_reference else None,
        better=better,
        by_code=by_code,
        is_verdict=is_verdict,
    )
