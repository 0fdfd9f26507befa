"""The layouts of promptfoo's results files, each read into the same columns of results."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec import Struct, field

from oloproof_core import Source
from oloproof_plugins.importers._amounts import reported, seconds
from oloproof_plugins.importers._opening import opening_keys
from oloproof_plugins.importers._promptfoo_signs import ROW_KEYS
from oloproof_plugins.importers._typed_json import read_json, read_json_lines


class Assertion(Struct, rename="camel", gc=False):
    """One check, as the configuration declares it. Only a script can leave its type unsaid."""

    type: str = "script"
    value: Any = None
    metric: str | None = None
    threshold: float | None = None
    weight: float = 1.0
    provider: Any = None
    rubric_prompt: Any = None
    config: Any = None
    members: "tuple[Assertion, ...]" = field(name="assert", default=())


class Marks(Struct, rename="camel", gc=False):
    """What promptfoo notes of how an outcome came about."""

    grader_error: Any = None
    grading_incomplete: Any = None
    rendered_assertion_value: Any = None
    rendered_grading_prompt: Any = None


class _Tokens(Struct, gc=False):
    completion: Any = None
    prompt: Any = None
    total: Any = None
    cached: Any = None


class _Response(Struct, rename="camel", gc=False):
    cached: Any = None
    latency_ms: Any = None
    token_usage: _Tokens | None = None


class Outcome(Struct, rename="camel", gc=False):
    """What an assertion, a set of them or a whole test gave."""

    passed: bool | None = field(name="pass", default=None)
    score: float | bool | None = None
    reason: Any = None
    assertion: Assertion | None = None
    metadata: Marks | None = None
    tokens_used: _Tokens | None = None
    named_score_weights: dict[str, float | None] | None = None
    component_results: "tuple[Outcome | None, ...] | None" = None


class _Options(Struct, rename="camel", frozen=True, gc=False):
    provider: Any = None
    rubric_prompt: Any = None


class Test(Struct, rename="camel", gc=False):
    """A test, with the defaults merged in. Its `assertions` are None if the file omits them."""

    description: str | int | float | None = None
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    assertions: tuple[Assertion, ...] | None = field(name="assert", default=())
    options: _Options = _Options()
    threshold: float | None = None
    assert_scoring_function: Any = None


class _Labelled(Struct, frozen=True, gc=False):
    id: str | None = None
    label: str | None = None
    display: str | None = None
    raw: Any = None


class Result(Struct, rename="camel", gc=False):
    """One try at one test. Version 2 has no indexes and no test, only its `vars`."""

    success: bool
    prompt_idx: int | None = None
    test_idx: int = 0
    repeat_index: int | None = None
    test_case: Test | None = None
    vars: dict[str, Any] | None = None
    failure_reason: int | None = None
    error: Any = None
    prompt: _Labelled = _Labelled()
    provider: _Labelled = _Labelled()
    grading_result: Outcome | None = None
    named_scores: dict[str, Any] | None = None
    latency_ms: Any = None
    cost: Any = None
    token_usage: _Tokens | None = None
    response: _Response | None = None

    def amounts(self) -> dict[str, float | None]:
        """The provider's figures. The judge's tokens are counted apart from them."""
        response = self.response or _Response()
        tokens = response.token_usage or self.token_usage or _Tokens()
        # For a cached answer promptfoo times the cache, unless it kept the first call's time.
        latency = response.latency_ms if response.cached else self.latency_ms
        return {
            "latency": seconds(reported(latency)),
            "cost": reported(self.cost),
            "tokens": reported(tokens.total) or reported(tokens.prompt, tokens.completion),
        }


class Totals(Struct, rename="camel"):
    """What promptfoo adds up for a column."""

    test_pass_count: float | None = None
    test_fail_count: float = 0
    test_error_count: float = 0
    named_scores: dict[str, Any] = {}
    named_score_weights: dict[str, Any] | None = None


class _Heading(Struct):
    provider: str | None = None
    label: str | None = None
    display: str | None = None
    raw: Any = None
    metrics: Totals | None = None


class _Cell(Struct, rename="camel", gc=False):
    passed: bool = field(name="pass", default=False)
    text: Any = None
    failure_reason: int | None = None
    grading_result: Outcome | None = None
    named_scores: dict[str, Any] | None = None
    latency_ms: Any = None
    cost: Any = None
    token_usage: _Tokens | None = None
    response: _Response | None = None


class _TableRow(Struct, gc=False):
    outputs: list[_Cell | None] = []
    description: str | int | float | None = None
    test: Test | None = None
    vars: list[Any] = []


class _Head(Struct):
    prompts: list[_Heading | str] = []
    vars: list[str] = []


class _Table(Struct):
    head: _Head = field(default_factory=_Head)
    body: list[_TableRow] = []


class _Stats(Struct):
    successes: float | None = None
    failures: float = 0
    errors: float = 0


class _Repeating(Struct):
    repeat: int | None = None


class _Derived(Struct):
    name: str


class _Config(Struct, rename="camel"):
    derived_metrics: list[_Derived] | None = None
    evaluate_options: _Repeating | None = None


class _Output(Struct, rename="camel"):
    """The command wraps in `results` the summary that the Node library returns."""

    results: "list[Result] | _Output"
    prompts: list[_Heading] = []
    table: _Table | None = None
    stats: _Stats | None = None
    config: _Config | None = None
    runtime_options: _Repeating | None = None


class Column(NamedTuple):
    """The results of one provider with one prompt, each with its test and its place."""

    provider: str
    prompt: _Labelled
    totals: Totals | None
    results: list[tuple[str, Test, Result]]


class Evaluation(NamedTuple):
    """A file's columns by index, its derived metrics, and how often it says that tests ran."""

    columns: dict[int, Column]
    derived: list[str]
    repeat: int


def read_evaluation(source: Source) -> Evaluation:
    """Read a file in any of the layouts."""
    if opening_keys(source) & ROW_KEYS:
        return Evaluation(_listed_columns(read_json_lines(source, Result), []), [], 1)
    summary = output = read_json(source, _Output)
    path = ""
    while isinstance(summary.results, _Output):
        summary, path = summary.results, f"{path}results."
    if summary.table and _holds_all(summary.table, summary.results):
        columns = _table_columns(summary.table, path)
    else:
        placed = ((f"{path}results[{n}]", result) for n, result in enumerate(summary.results))
        columns = _listed_columns(placed, summary.prompts)
    if (stats := summary.stats) and len(columns) == 1 and len(summary.prompts) <= 1:
        [(index, only)] = columns.items()
        stated = Totals(stats.successes, stats.failures, stats.errors)
        columns[index] = only._replace(totals=only.totals or stated)
    config = output.config or _Config()
    repeats = [each.repeat for each in (output.runtime_options, config.evaluate_options) if each]
    derived = [metric.name for metric in config.derived_metrics or ()]
    return Evaluation(columns, derived, next(filter(None, repeats), 1))


def _listed_columns(
    results: Iterable[tuple[str, Result]], headings: list[_Heading]
) -> dict[int, Column]:
    columns: dict[int, Column] = {}
    unindexed: dict[object, int] = {}
    for place, result in results:
        provider = result.provider.label or result.provider.id or ""
        index, prompt = result.prompt_idx, result.prompt
        if index is None:
            key = provider, result.provider.id, prompt.label, prompt.display
            index = unindexed.setdefault(key, len(unindexed))
        if index not in columns:
            is_headed = not unindexed and 0 <= index < len(headings)
            totals = headings[index].metrics if is_headed else None
            columns[index] = Column(provider, prompt, totals, [])
        test = result.test_case or Test(vars=result.vars, assertions=None)
        columns[index].results.append((place, test, result))
    for column in columns.values():
        # JSON Lines is written as tests finish; in test order its repeats match the JSON's.
        column.results.sort(key=lambda placed: placed[2].test_idx)
    return columns


def _holds_all(table: _Table, results: list[Result]) -> bool:
    """Version 2 keeps descriptions and assertions in its table, which a file may have lost."""
    cells = [cell for row in table.body for cell in row.outputs if cell]
    return len(cells) >= len(results) and sum(bool(cell.grading_result) for cell in cells) >= sum(
        bool(result.grading_result) for result in results
    )


def _table_columns(table: _Table, path: str) -> dict[int, Column]:
    columns: dict[int, Column] = {}
    headings = {n: each for n, each in enumerate(table.head.prompts) if isinstance(each, _Heading)}
    for number, row in enumerate(table.body):
        # The table writes an empty string for a variable that the test does not have.
        named = zip(table.head.vars, row.vars, strict=False)
        given = {name: value for name, value in named if value != ""}
        test = row.test or Test(row.description, given, assertions=None)
        for index, cell in enumerate(row.outputs):
            if cell is None:
                continue
            if index not in columns:
                heading = headings.get(index) or _Heading()
                prompt = _Labelled(label=heading.label, display=heading.display, raw=heading.raw)
                columns[index] = Column(heading.provider or "", prompt, heading.metrics, [])
            result = Result(
                cell.passed,
                failure_reason=cell.failure_reason,
                error=None if cell.passed else str(cell.text).partition("\n")[0],
                grading_result=cell.grading_result,
                named_scores=cell.named_scores,
                latency_ms=cell.latency_ms,
                cost=cell.cost,
                token_usage=cell.token_usage,
                response=cell.response,
            )
            place = f"{path}table.body[{number}].outputs[{index}]"
            columns[index].results.append((place, test, result))
    return columns
