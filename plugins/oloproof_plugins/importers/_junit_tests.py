"""Makes a criterion of each parametrized test and of each property, and a case of each id."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from msgspec import Struct

from oloproof_core import ExportRows, Imported, ImportOptions, Source, hashed_id
from oloproof_core.kit import option
from oloproof_plugins.importers._amounts import by_usual_names, names_an_amount
from oloproof_plugins.importers._junit_xml import Attempt, read_attempts
from oloproof_plugins.importers._pytest_ids import unescaped, without_positions, without_repeats
from oloproof_plugins.importers._results import Result, add_result, typed

_PLAIN_TESTS = "plain_tests"
_LONGEST_GROUP = 120
_NOT_SCORES = {"id", "case_id", "judge", "judge_version", "rubric", "threshold", "seed"}


class _Try(Struct, gc=False):
    attempt: Attempt
    parameters: str
    recorded: dict[str, str]


def import_tests(source: Source, options: ImportOptions) -> Imported:
    """The rows of a JUnit report."""
    rows = ExportRows(source, options, tool="pytest")
    functions = defaultdict(list)
    for attempt in read_attempts(source):
        function, bracket, rest = attempt.name.partition("[")
        if not (bracket and rest.endswith("]") and function.isidentifier()):
            function, rest = attempt.name, ""
        functions[attempt.classname, function].append(
            _Try(attempt, unescaped(rest[:-1]), attempt.recorded())
        )
    every_try = [each for group in functions.values() for each in group]
    recorded = set(chain.from_iterable(each.recorded.items() for each in every_try))
    scores = _score_names(rows, options, recorded)
    # A test's own time stands in for the app's, unless that is recorded or a judge adds to it.
    timed = "latency" in options.amounts and not any(
        name == "judge" or name.startswith("latency") for name, _ in recorded
    )
    if timed:
        rows.note(
            "latency is each test's whole time. If a test also calls a judge, record the app's "
            "seconds as the property latency."
        )
    for (classname, function), tries in functions.items():
        _add_function(rows, options, classname, function, tries, scores, timed)
    return rows.imported()


def _score_names(
    rows: ExportRows, options: ImportOptions, recorded: Iterable[tuple[str, str]]
) -> set[str]:
    """The properties that hold scores. The rest are tags, amounts or content."""
    names, texts, values = set[str](), set[str](), set[str]()
    for name, text in recorded:
        names.add(name)
        if (value := typed(text)) is not None:
            (texts if isinstance(value, str) else values).add(name)
    names -= {*_NOT_SCORES, options.case_id, *options.tags, *options.amounts}
    others = names & (texts - values) | set(filter(names_an_amount, names))
    others -= set(options.scales)
    if shown := sorted(filter(rows.is_name, others)):
        rows.note(f"These properties are not read as scores: {', '.join(shown)}.")
    return names - others


def _amounts(each: _Try, timed: bool) -> dict[str, object]:
    amounts = by_usual_names({name: typed(text) for name, text in each.recorded.items()})
    return amounts | {"latency": typed(each.attempt.seconds)} if timed else amounts


def _add_function(
    rows: ExportRows,
    options: ImportOptions,
    classname: str,
    function: str,
    tries: list[_Try],
    scores: set[str],
    timed: bool,
) -> None:
    ids, repeats = zip(*without_repeats([each.parameters for each in tries]), strict=True)
    criterion = function if any(ids) else _PLAIN_TESTS
    names = dict.fromkeys(chain.from_iterable(each.recorded for each in tries))
    recorded = [name for name in names if name in scores]
    steady = without_positions(ids)
    if steady is None and options.case_id is None:
        for name in (criterion, *recorded):
            rows.leave_out(
                name,
                f"the cases of {function} are known only by position, so a reordered list would "
                "pair the wrong ones. Give parametrize its ids. If the order never changes, use "
                f"{option('case_id', 'name')}.",
            )
        return
    test = f"{classname}.{function}".lstrip(".")
    test = test if rows.is_name(test) and len(test) <= _LONGEST_GROUP else hashed_id(test)
    for index in sorted(range(len(tries)), key=repeats.__getitem__):
        attempt, properties = tries[index].attempt, tries[index].recorded
        case = (steady or ids)[index]
        handle = rows.add_case(
            attempt.place,
            name=case or test,
            inputs=case or test,
            fields={"name": ids[index] or test, "classname": classname, "properties": properties},
            tags={"properties": properties, "classname": classname, "test": function},
            group=test if case else None,
        )
        if options.amounts and attempt.passed is not None:
            rows.add_amounts(handle, _amounts(tries[index], timed))
        get = properties.get
        judge, version, rubric = get("judge"), get("judge_version"), get("rubric")
        for name, value in [(criterion, attempt.passed), *[(name, get(name)) for name in recorded]]:
            reason = get(f"{name}_reason", get("reason"))
            result = Result(name, value, reason=reason, judge=judge, version=version, rubric=rubric)
            add_result(rows, handle, result)
