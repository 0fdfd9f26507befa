"""Says which of promptfoo's results are tries at the same test."""

import re
from collections import Counter
from collections.abc import Sequence

from oloproof_core import ExportRows, Source, hashed_id
from oloproof_core.kit import option
from oloproof_plugins.importers._promptfoo_outcomes import implied_assertions
from oloproof_plugins.importers._promptfoo_results import Assertion, Column, Test

# promptfoo adds these variables itself, with values that differ from run to run.
_RUNTIME_VARS = ("__", "_conversation", "sessionId")
_REDACTED = "[REDACTED]"
_CREDENTIAL = re.compile(r"api_?key|token$|secret|passw|credential|authorization", re.IGNORECASE)


def add_case(rows: ExportRows, place: str, test: Test) -> int:
    """Start a try at this test, and return its handle."""
    names, values = _identity(test.assertions or ())
    # Stripping removes `vars`, whereas a test that has none leaves it empty.
    stand_in = test.description or (values if values and test.vars is not None else None)
    return rows.add_case(
        place,
        name=test.description,
        inputs=_inputs(test) or stand_in,
        fields={"description": test.description, "vars": test.vars, "metadata": test.metadata},
        tags={"metadata": test.metadata, "vars": test.vars},
        expects_all=test.assertions is None,
        apart_by=(test.description, names, values),
    )


def restore_assertions(column: Column) -> None:
    """Where the file omits a test's assertions, take them from the outcomes of any try at it."""
    known: dict[str, tuple[Assertion, ...]] = {}
    for _, test, result in column.results:
        if test.assertions is None and result.grading_result:
            test.assertions = implied_assertions(result.grading_result)
            known[hashed_id([test.description, _inputs(test)])] = test.assertions
    for _, test, _ in column.results:
        if test.assertions is None:
            test.assertions = known.get(hashed_id([test.description, _inputs(test)]))


def refuse_redacted_twins(source: Source, column: Column, repeat: int) -> None:
    """promptfoo redacts any long value that looks like a key, which makes tests look alike."""
    tries: Counter[str] = Counter()
    for place, test, result in column.results:
        given = test.vars or {}
        if not any(_is_redacted(v) and not _CREDENTIAL.search(k) for k, v in given.items()):
            continue
        values = _identity(test.assertions or ())[1]
        alike = hashed_id([test.description, _inputs(test), values, result.repeat_index])
        tries[alike] += 1
        if tries[alike] > (repeat if result.repeat_index is None else 1):
            raise source.error(
                "promptfoo redacted this test's variables, so it cannot be told from another. "
                "Give each test a description of its own and export again, or pick a field "
                f"with {option('case_id', 'KEY')}.",
                place,
            )


def _inputs(test: Test) -> dict[str, object]:
    given = test.vars or {}
    return {key: value for key, value in given.items() if not key.startswith(_RUNTIME_VARS)}


def _identity(assertions: Sequence[Assertion]) -> tuple[list[object], list[object]]:
    """The assertions without and with their values, which are reworded more often."""
    leaves = [leaf for each in assertions for leaf in each.members or (each,)]
    return (
        [(each.type, each.metric) for each in leaves],
        [(each.type, each.value, each.threshold) for each in leaves],
    )


def _is_redacted(value: object) -> bool:
    return value == _REDACTED or (isinstance(value, list | dict) and repr(_REDACTED) in repr(value))
