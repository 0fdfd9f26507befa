"""Reads JUnit XML into each test's last attempt, keeping no message, traceback or output."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from msgspec import Struct

from oloproof_core import Source
from oloproof_core.kit import MAX_ROWS, TOO_MANY_ROWS

_MAX_DEPTH = 100
_EXCEPTION = re.compile(r"([A-Za-z_][\w.<>]*)(:|$)")
_ASSERTION = re.compile(r"Assert|Failed$|Failure$")
_NEVER_RAN = ("collection failure", "internal error")


class Attempt(Struct, gc=False):
    """One `<testcase>`."""

    place: str
    classname: str
    name: str
    seconds: str | None
    passed: bool | None = True
    """What its assertions found. None if it was skipped, or raised something else."""
    has_outcome: bool = False
    teardown_failed: bool = False
    properties: list[tuple[str, str]] = []
    inherited: int = 0
    """How many of the properties earlier attempts recorded."""

    def recorded(self) -> dict[str, str]:
        """The last value of each property, but none that is left over from before a crash."""
        return dict(self.properties[self.inherited if self.passed is None else 0 :])


@dataclass
class _Suite:
    place: str
    stated_faults: int
    faults: int = 0
    latest: dict[tuple[str, str], int] = field(default_factory=dict)


def read_attempts(source: Source) -> list[Attempt]:
    """Every test's final attempt, in the order of the file."""
    return _Reader(source).read()


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._attempts: list[Attempt] = []
        self._suites = [_Suite("", 0)]
        self._open: Attempt | None = None
        self._names: dict[str, str] = {}  # One copy of each property's name.
        self._depth = self._testcases = 0

    def read(self) -> list[Attempt]:
        parser = expat.ParserCreate(intern=None)
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        try:
            parser.Parse(self._source.text().lstrip(), True)
        except expat.ExpatError as error:
            raise self._source.error(
                f"it is not valid XML ({expat.ErrorString(error.code)}). "
                "If the file was cut short (truncated), export it again.",
                f"line {error.lineno}",
            ) from None
        return self._attempts

    def _refuse_doctype(self, *_: object) -> None:
        # Only a DOCTYPE can declare the entities that expand without end or read other files.
        raise self._source.error("it has a DOCTYPE, which pytest never writes. Remove it.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise self._source.error(f"its XML nesting is deeper than the limit of {_MAX_DEPTH}.")
        if tag == "property" and self._open:
            name = attributes.get("name", "")
            name = self._names.setdefault(name, name)
            self._open.properties.append((name, attributes.get("value", "")))
        elif tag == "testsuite":
            stated = (attributes.get(key, "") for key in ("failures", "errors"))
            faults = sum(int(count) for count in stated if re.fullmatch(r"[0-9]{1,9}", count))
            self._suites.append(_Suite(f"the suite from testcase {self._testcases + 1}", faults))
        elif tag == "testcase":
            self._testcases += 1
            if self._testcases > MAX_ROWS:
                raise self._source.error(TOO_MANY_ROWS)
            self._open = Attempt(
                f"testcase {self._testcases}",
                attributes.get("classname", ""),
                attributes.get("name", ""),
                attributes.get("time"),
            )
        elif self._open and tag in ("failure", "error", "skipped"):
            self._suites[-1].faults += tag != "skipped"
            self._record(self._open, tag, attributes)

    def _record(self, attempt: Attempt, tag: str, attributes: dict[str, str]) -> None:
        message = attributes.get("message", "")
        if tag == "error" and message in _NEVER_RAN:
            raise self._source.error(
                f"pytest reports: {message}. Some tests never ran. Fix that and run them again.",
                attempt.place,
            )
        if tag == "error" and message.startswith(("failed on teardown", "test teardown failure")):
            attempt.teardown_failed = True
            return
        found = _finding(tag, attributes.get("type"), message)
        # Subtests give a test several outcomes, of which the worst stands.
        if attempt.passed is not False and found is not True:
            attempt.passed = found
        attempt.has_outcome = True

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if tag == "testcase" and self._open:
            # An interrupted run ends in a testcase without a name.
            if not self._open.name:
                raise self._source.error(
                    "the test has no name, as when pytest is interrupted. Run the tests again.",
                    self._open.place,
                )
            self._keep(self._open)
            self._open = None
        elif tag == "testsuite":
            suite = self._suites.pop()
            self._suites[-1].faults += suite.faults
            if suite.faults < suite.stated_faults:
                raise self._source.error(
                    f"it states a total of {suite.stated_faults} failures and errors, but its "
                    f"tests show {suite.faults}. Tests were removed or edited. Export it again.",
                    suite.place,
                )

    def _keep(self, attempt: Attempt) -> None:
        latest, test = self._suites[-1].latest, (attempt.classname, attempt.name)
        earlier = self._attempts[latest[test]] if test in latest else None
        if earlier and not earlier.has_outcome:
            # An attempt that failed and was rerun is written just as a pass is.
            if attempt.properties[: len(earlier.properties)] == earlier.properties:
                attempt.inherited = len(earlier.properties)
            self._attempts[latest[test]] = attempt
        elif not (earlier and attempt.teardown_failed and not attempt.has_outcome):
            latest[test] = len(self._attempts)
            self._attempts.append(attempt)


def _finding(tag: str, kind: str | None, message: str) -> bool | None:
    if tag == "skipped":
        return False if kind == "pytest.xfail" and not message.startswith("[NOTRUN]") else None
    if tag == "error":
        return None
    if message.startswith("[XPASS(strict)]"):
        return True
    exception = _EXCEPTION.match(message)
    return None if exception and not _ASSERTION.search(exception[1]) else False
