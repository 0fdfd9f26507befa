"""Says which of DeepEval's test cases are tries at the same case."""

import re
from collections import defaultdict
from typing import NamedTuple

from oloproof_core import ExportRows
from oloproof_plugins.importers._amounts import reported
from oloproof_plugins.importers._deepeval_run import Case

_POSITION = re.compile(r"(conversational_)?test_case_\d+")
# DeepEval names a case by its position, or by the pytest function that happened to run it.
_DEFAULT_NAME = re.compile(rf"{_POSITION.pattern}|test_\D.*", re.DOTALL)


class Twins(NamedTuple):
    """The inputs that several unnamed cases give to one metric, and those that are not repeats."""

    inputs: set[str]
    told_apart_by_retrieval: set[str]


def find_twins(cases: list[Case]) -> Twins:
    """DeepEval does not mark repeats, but a repeated run repeats most of its inputs."""
    by_input = defaultdict(list)
    for case in cases:
        if isinstance(case.input, str) and _own_name(case) is None:
            by_input[case.input].append(case)
    inputs = {text for text, alike in by_input.items() if alike[1:] and _share_a_metric(alike)}
    if 2 * len(inputs) <= len(by_input):
        return Twins(inputs, inputs)
    # An input such as "Summarise" is one instruction for many documents. It has more cases than
    # the run has inputs, and they share no passage, as repeats of one retrieval would.
    many = max(len(by_input), 2)
    instructions = {
        text for text in inputs if len(by_input[text]) > many and _share_no_passage(by_input[text])
    }
    return Twins(inputs, instructions)


def add_case(rows: ExportRows, twins: Twins, place: str, case: Case, is_measured: bool) -> int:
    """Start a try at this case, and return its handle."""
    name, inputs = _own_name(case), _inputs(case)
    apart_by: tuple[object, ...] = (
        None if name and name.isdigit() else name,
        (case.context, case.user_description),
        (case.expected_output, case.expected_tools, case.expected_outcome),
    )
    if name is None and isinstance(inputs, str) and inputs in twins.inputs:
        function = None if _POSITION.fullmatch(case.name or "") else (case.name or "").split("[")[0]
        # What the app retrieves may change from one repeat to the next.
        is_apart = inputs in twins.told_apart_by_retrieval
        apart_by += (function, case.retrieval_context if is_apart else None)
    metadata = case.metadata or case.additional_metadata
    crashed = case.trace is not None and case.trace.status == "ERRORED"
    return rows.add_case(
        place,
        name=name,
        inputs=inputs,
        fields={
            "name": case.name,
            "input": inputs,
            "scenario": case.scenario,
            "metadata": metadata,
        },
        tags={"tags": case.tags, "metadata": metadata},
        # A case that passed with no results is one that every metric skipped.
        expects_all=crashed or not (is_measured or case.success or case.expectations_data),
        apart_by=apart_by,
    )


def amounts(case: Case) -> dict[str, object]:
    """What the user measured of the app. `runDuration` and `evaluationCost` are the judge's."""
    return {
        "latency": reported(case.completion_time),
        "cost": reported(case.token_cost),
        "tokens": reported(case.input_token_count, case.output_token_count),
    }


def _own_name(case: Case) -> str | None:
    return None if _DEFAULT_NAME.fullmatch(case.name or "") else case.name


def _inputs(case: Case) -> object:
    turns = case.test_cases if case.turns is None else case.turns
    if turns is None:
        return case.multimodal_input if case.input is None else case.input
    of_user = [turn for turn in turns if turn.role in ("user", None)]
    return [case.scenario, [turn.content if turn.role else turn.input for turn in of_user]]


def _share_no_passage(cases: list[Case]) -> bool:
    """Whether what they retrieved is unrelated. Cases that retrieved just the same count once."""
    contexts = (case.retrieval_context for case in cases)
    retrieved = {frozenset(map(str, each)) for each in contexts if isinstance(each, list)}
    return len(retrieved) > 2 and sum(map(len, retrieved)) == len(frozenset().union(*retrieved))


def _share_a_metric(cases: list[Case]) -> bool:
    names = [m.name for case in cases for m in case.metrics_data or case.metrics_metadata or ()]
    return len(set(names)) < len(names)
