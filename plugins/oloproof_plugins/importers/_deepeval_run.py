"""The fields of a DeepEval test run, under the names of every release."""

from typing import Any

from msgspec import Struct

from oloproof_plugins.importers._outages import is_failed_call


def logs_a_rubric(name: str) -> bool:
    """Whether this metric's log says what the user told the judge."""
    return "GEval" in name or name == "Prompt Alignment"


class Metric(Struct, rename="camel", gc=False):
    """One metric's result. Before 1.0 its name is in `metric`."""

    name: str = ""
    metric: str = ""
    score: float | None = None
    success: bool | None = None
    threshold: float | None = None
    strict_mode: bool | None = None
    evaluation_model: str | None = None
    error: str | None = None
    reason: Any = None
    verbose_logs: str | None = None

    def __post_init__(self) -> None:
        self.name = self.name or self.metric
        if self.score != self.score:
            self.score = None
        # A custom metric may catch its judge's error and report it as the reason for a 0.
        if self.score == 0 and isinstance(self.reason, str) and is_failed_call(self.reason):
            self.error = self.reason
        # These texts are most of a file, and few metrics' logs say what was asked.
        self.reason = None
        if not (logs_a_rubric(self.name) or self.name == "Pattern Match"):
            self.verbose_logs = None


class _Turn(Struct, rename="camel", gc=False):
    """A turn of a conversation. In older releases it is a test case with an `input`."""

    role: str | None = None
    content: Any = None
    input: Any = None
    metrics_data: list[Metric] | None = None
    metrics_metadata: list[Metric] | None = None


class _Span(Struct, rename="camel", gc=False):
    name: str | None = None
    metrics_data: list[Metric] | None = None


class Trace(Struct, rename="camel", gc=False):
    """What the app did for one case."""

    status: str | None = None
    metrics_data: list[Metric] | None = None
    agent_spans: list[_Span] | None = None
    base_spans: list[_Span] | None = None
    llm_spans: list[_Span] | None = None
    retriever_spans: list[_Span] | None = None
    tool_spans: list[_Span] | None = None

    def spans(self) -> list[tuple[str, _Span]]:
        """Every span, with its type."""
        by_type = {
            "agent": self.agent_spans,
            "base": self.base_spans,
            "llm": self.llm_spans,
            "retriever": self.retriever_spans,
            "tool": self.tool_spans,
        }
        return [(name, span) for name, spans in by_type.items() for span in spans or ()]


class _Condition(Struct, gc=False):
    kind: str | None = None
    condition: str | None = None


class _Expectations(Struct, rename="camel", gc=False):
    success: bool | None = None
    evaluation_model: str | None = None
    error: str | None = None
    verdicts: list[_Condition] = []


class _Unread(Struct, gc=False):
    pass


class Case(Struct, rename="camel", gc=False):
    """A test case or a conversation."""

    name: str | None = None
    success: bool | None = None
    input: Any = None
    multimodal_input: Any = None
    scenario: str | None = None
    turns: list[_Turn] | None = None
    test_cases: list[_Turn] | None = None
    context: Any = None
    retrieval_context: Any = None
    expected_output: Any = None
    expected_tools: Any = None
    expected_outcome: Any = None
    user_description: Any = None
    metadata: dict[str, Any] | None = None
    additional_metadata: dict[str, Any] | None = None
    tags: Any = None
    completion_time: Any = None
    token_cost: Any = None
    input_token_count: Any = None
    output_token_count: Any = None
    metrics_data: list[Metric] | None = None
    metrics_metadata: list[Metric] | None = None
    expectations_data: _Expectations | None = None
    classifications: list[_Unread] | None = None
    trace: Trace | None = None


class Stated(Struct, gc=False):
    """DeepEval's own list of a metric's scores, without those that errored."""

    metric: str
    scores: list[float | None] | None = None
    passes: float | None = None


class Run(Struct, rename="camel"):
    """A test run, or the file that wraps the latest one."""

    test_cases: list[Case] = []
    conversational_test_cases: list[Case] = []
    metrics_scores: list[Stated] | None = None
    test_run_data: "Run | None" = None
    test_run_link: Any = None
