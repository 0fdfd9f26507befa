"""One task's samples file of lm-evaluation-harness, in any layout since 0.4.0."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from oloproof_core import ExportRows, ImportOptions, Source, quote
from oloproof_core.kit import MAX_ROWS, TOO_MANY_ROWS, counted
from oloproof_plugins.importers._lm_eval_results import Measure, Results, without_addresses
from oloproof_plugins.importers._typed_json import convert, read_json, read_json_lines

_NOT_METRICS = {
    *("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"),
    *("doc_hash", "prompt_hash", "target_hash"),
}
_MAY_HOLD_MEDIA = re.compile(
    r'"[^"]{0,40}(image|img|picture|photo|figure|audio|video)[^"]{0,40}":| at 0x|"[0-9a-f]{64}"',
    re.IGNORECASE,
)


class _Sample(Struct, gc=False):
    doc: dict[str, Any]
    doc_id: int
    doc_hash: str | None = None
    filter: str | None = None
    metrics: list[str] | None = None


class TaskSamples:
    """Adds a task's cases to the rows, and holds their values until their criteria are known."""

    def __init__(
        self, rows: ExportRows, file: Source, task: str, results: Results, place_prefix: str
    ) -> None:
        self._rows, self._file, self._task, self._results = rows, file, task, results
        self._filters = results.filters(task) or ["none"]
        self._rows_of_doc: Counter[int] = Counter()
        self.values: dict[Measure, dict[int, object]] = defaultdict(dict)
        """By the handle of their case."""
        has_media = None
        for place, line in _lines(file):
            sample = convert(file, line, _Sample, place)
            if has_media is None:
                has_media = bool(_MAY_HOLD_MEDIA.search(json.dumps(sample.doc)))
            is_steady = sample.doc_hash and not has_media
            inputs, apart_by = (sample.doc_hash, ()) if is_steady else _identity(sample)
            case = rows.add_case(
                place_prefix + place,
                name=sample.doc.get("id"),
                inputs=inputs,
                fields={"doc": sample.doc, "doc_id": sample.doc_id, "doc_hash": sample.doc_hash},
                tags={"task": task, "doc": sample.doc},
                group=task,
                apart_by=apart_by,
            )
            self._add_values(case, sample, line, place)

    @property
    def size(self) -> int:
        """How many documents the file holds."""
        return len(self._rows_of_doc)

    def add_absent(self, options: ImportOptions) -> None:
        """Count as unscored the documents that the results state and the file does not hold."""
        stated, held = self._results.size(self._task), self._rows_of_doc
        has_totals = any(self._results.total(self._task, m) is not None for m in self.values)
        # Some versions state the whole dataset's size for a run on chosen documents.
        if stated <= len(held) or (has_totals and max(held, default=0) >= len(held)):
            return
        if stated * len(self.values) > MAX_ROWS:
            raise self._file.error(TOO_MANY_ROWS)
        self._rows.note(
            f"The results state {counted(stated, 'document')} for {quote(self._task)}, but its "
            f"samples file holds {len(held):,}. The rest count as unscored."
        )
        for number in range(len(held), stated):
            stand_in = ["not logged", number]
            fields = {options.case_id: stand_in} if options.case_id else None
            case = self._rows.add_case(
                "n-samples", inputs=stand_in, fields=fields, group=self._task
            )
            for values in self.values.values():
                values[case] = None

    def _add_values(self, case: int, sample: _Sample, line: dict[str, Any], place: str) -> None:
        earlier = self._rows_of_doc[sample.doc_id]
        self._rows_of_doc[sample.doc_id] = earlier + 1
        # Before 0.4.7 a row names neither its filter nor its metrics. Filters come in turn.
        if sample.filter is None and earlier >= len(self._filters):
            raise self._file.error(
                "a document occurs again, once for each filter, and before 0.4.7 only the "
                "results file tells filters apart. Keep it beside this file, under the names "
                "that the harness gave them.",
                place,
            )
        used = self._filters[earlier] if sample.filter is None else sample.filter
        metrics = sample.metrics
        if metrics is None:
            metrics = [key for key in line if key not in _NOT_METRICS]
        for metric in metrics:
            if metric not in line:
                problem = f"the metric {quote(metric)} has no value. Run it again."
                raise self._file.error(problem, place)
            value = line[metric]
            # A corpus metric stores its texts here, which need not be held.
            self.values[Measure(metric, used)][case] = "" if isinstance(value, list) else value


def _lines(file: Source) -> Iterator[tuple[str, dict[str, Any]]]:
    if not file.opening.startswith("["):
        return read_json_lines(file, dict[str, Any])
    listed = read_json(file, list[dict[str, Any]])
    return ((f"[{index}]", line) for index, line in enumerate(listed))


def _identity(sample: _Sample) -> tuple[str, tuple[int, ...]]:
    """The harness's hash, taken from the document as it was logged, and what else sets it apart.

    The hash that the harness logs covers the memory address of any image.
    """
    text = json.dumps(sample.doc, indent=2, ensure_ascii=False)
    steady = without_addresses(text)
    # With only its address logged, one image cannot be told from another except by position.
    apart_by = () if steady == text else (sample.doc_id,)
    return hashlib.sha256(steady.encode(errors="replace")).hexdigest(), apart_by
