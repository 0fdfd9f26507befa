"""MLflow's traces, from a saved data frame or from `Trace.to_json()`."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from oloproof_core import ImportOptions, Source
from oloproof_plugins.importers._amounts import reported, seconds
from oloproof_plugins.importers._records import Record, nested, records
from oloproof_plugins.importers._results import typed
from oloproof_plugins.importers._typed_json import convert

_CUT_SHORT = "..."


class _Source(Struct):
    source_type: str = ""
    source_id: str | None = None


class _Value(Struct):
    value: Any = None
    error: Any = None


class Assessment(Struct):
    """A scorer's or person's feedback on a trace, or an expectation, which is no score."""

    assessment_name: str
    assessment_id: str | None = None
    source: _Source = field(default_factory=_Source)
    feedback: _Value | None = None
    expectation: Any = None
    error: Any = None
    rationale: str | None = None
    metadata: dict[str, Any] | None = None
    valid: bool | None = None
    overrides: str | None = None
    run_id: str | None = None

    def stated(self, key: str) -> str | None:
        """A text in its metadata."""
        value = (self.metadata or {}).get(key)
        return value if isinstance(value, str) else None

    @property
    def run(self) -> str | None:
        """The evaluation that logged it."""
        return self.run_id or self.stated("mlflow.assessment.sourceRunId")


class Trace(Struct, dict=True):
    """One call of the app."""

    state: str = "OK"
    request_time: Any = None
    execution_duration_ms: Any = None
    request_preview: str | None = None
    trace_metadata: dict[str, str] = {}
    tags: dict[str, Any] = {}
    assessments: list[Assessment] = []
    request: Any = None
    """The whole input, where the file has it."""

    @cached_property
    def inputs(self) -> object:
        """The input, or as much of it as the file holds."""
        if self.request is not None:
            return self.request
        copies = [self.request_preview, self.trace_metadata.get("mlflow.traceInputs")]
        texts = [text for text in copies if text]
        whole = [text for text in reversed(texts) if not text.endswith(_CUT_SHORT)]
        return nested(next(iter(whole + texts), None))

    @property
    def is_cut_short(self) -> bool:
        """Whether only the start of the input is known."""
        return isinstance(inputs := self.inputs, str) and inputs.endswith(_CUT_SHORT)

    @cached_property
    def feedback(self) -> list[Assessment]:
        """The assessments that are scores."""
        return [each for each in self.assessments if each.feedback is not None]

    @property
    def session(self) -> str | None:
        """The conversation that it is a turn of."""
        return self.trace_metadata.get("mlflow.trace.session")

    @property
    def run(self) -> str | None:
        """The run that called the app."""
        return self.trace_metadata.get("mlflow.sourceRun")

    def amounts(self) -> dict[str, float | None]:
        """The app's latency, cost and tokens. Scorers run outside its trace."""
        # Given outputs in place of an app, MLflow makes up a trace of this name.
        was_called = self.tags.get("mlflow.traceName") != "root_span"
        return {
            "latency": seconds(typed(self.execution_duration_ms)) if was_called else None,
            "cost": self._total("mlflow.trace.cost", "total_cost"),
            "tokens": self._total("mlflow.trace.tokenUsage", "total_tokens"),
        }

    def _total(self, key: str, total: str) -> float | None:
        figures = nested(self.trace_metadata.get(key))
        return reported(figures.get(total)) if isinstance(figures, dict) else None


def read_traces(source: Source, options: ImportOptions) -> Iterator[tuple[str, Trace]]:
    """Each trace of the app, with its place. A scorer's own traces are no cases."""
    for place, row in records(source, options):
        trace = convert(source, _fields(source, place, row), Trace, place)
        if "mlflow.trace.sourceScorer" not in trace.tags:
            yield place, trace


def _fields(source: Source, place: str, row: Record) -> Record:
    whole = row if "info" in row else nested(row.get("trace"))
    match whole:
        case {"info": dict(info)}:
            return info | {"request": _root_inputs(whole)}
    if not isinstance(assessments := nested(row.get("assessments")), list):
        raise source.error(
            "it has neither a whole trace nor its assessments, which alone tell scores from "
            "expectations. Save it again with its trace column, and not from a spreadsheet.",
            place,
        )
    return {
        "state": str(row.get("state") or "OK").removeprefix("TraceState."),
        "request_time": row.get("request_time"),
        "execution_duration_ms": row.get("execution_duration"),
        "trace_metadata": nested(row.get("trace_metadata")) or {},
        "tags": nested(row.get("tags")) or {},
        "assessments": assessments,
        "request": nested(row.get("request")),
    }


def _root_inputs(trace: Record) -> object:
    match trace:
        case {"data": {"spans": list(spans)}}:
            for span in spans:
                match span:
                    case {"attributes": {"mlflow.spanInputs": inputs}} if not span.get(
                        "parent_span_id"
                    ):
                        return nested(inputs)
    return None
