"""The judges file: append-only lines, each with a checksum and that of the line it followed."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError

from oloproof_core._util.files import OWN_FOLDER, cannot_write, make_ignored_folder, write_whole
from oloproof_core.errors import OloproofError, printable
from oloproof_core.judges.events import FORMAT_VERSION, Defined, Event, Retired, Sampled
from oloproof_core.judges.location import JudgesFile, is_absent
from oloproof_core.scores.source import Source

_LOCK_SECONDS = 30
_START = "00000000"


@cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="event")])


def _seal(body: str, follows: str) -> tuple[str, str]:
    """An event's line, and its checksum."""
    check = f"{zlib.crc32((follows + body).encode()):08x}"
    return f'{body[:-1]},"follows":"{follows}","check":"{check}"}}', check


def _unseal(line: str) -> tuple[Event, str, str] | None:
    opening, _, seal = line.rpartition(',"follows":"')
    body, follows = opening + "}", seal[: len(_START)]
    sealed, check = _seal(body, follows)
    try:
        return (_events().validate_json(body), follows, check) if sealed == line else None
    except ValidationError:
        return None


class Line(NamedTuple):
    """An event, and which samples and retirements were in the file when it was written."""

    event: Event
    bit: int = 0
    """Each sample and retirement that was read has a bit of its own."""
    known_bits: int = -1
    """By default all of them, as for a line that is being written now."""

    def knew(self, other: "Line") -> bool:
        """Whether that sample or retirement was in the file."""
        return self.known_bits & other.bit == other.bit


class _Place(NamedTuple):
    """Sorts a line after all that it was written after, and otherwise by its time."""

    at: datetime
    depth: int
    check: str
    known_bits: int


class _Contents(NamedTuple):
    lines: list[Line]
    text: str
    last_check: str
    merged_checks: tuple[str, ...] = ()


def read_lines(path: JudgesFile) -> list[Line]:
    """The lines in an order that does not depend on which way git merged them."""
    return _read(path).lines


def _read(path: JudgesFile) -> _Contents:
    if is_absent(path):
        return _Contents([], "", _START)
    source = Source(path)
    text, check = source.text(), _START
    places = {_START: _Place(datetime.min.replace(tzinfo=UTC), 0, _START, 0)}
    placed: list[tuple[_Place, Line]] = []
    branch_ends: set[str] = set()
    seen, defined, bits = {""}, set(), (1 << n for n in count())
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line in seen:  # A merge can bring the same line in twice.
            continue
        seen.add(line)
        if not (unsealed := _unseal(line)):
            raise source.error(_diagnosis(line), f"line {number}")
        event, follows, check = unsealed
        if isinstance(event, Defined) and event.definition.id == event.evaluator:
            defined.add(event.evaluator)
        parents = {follows, *event.merges}
        if not parents <= places.keys() or event.evaluator not in defined:
            problem = "the judges file has lost a line before this one. Restore it from git."
            raise source.error(problem, f"line {number}")
        bit = next(bits) if isinstance(event, Sampled | Retired) else 0
        at, depth, known = event.at, 0, bit
        for parent in map(places.__getitem__, parents):
            at, depth, known = (
                max(at, parent.at),
                max(depth, parent.depth),
                known | parent.known_bits,
            )
        places[check] = _Place(at, depth + 1, check, known)
        placed.append((places[check], Line(event, bit, known)))
        branch_ends -= parents
        branch_ends.add(check)
    lines = [line for _, line in sorted(placed, key=itemgetter(0))]
    return _Contents(lines, text, check, tuple(sorted(branch_ends - {check})))


def _diagnosis(line: str) -> str:
    version = re.match(r'\{\s*"version":\s*(\d{1,9})', line)
    if version and int(version[1]) > FORMAT_VERSION:
        return "a newer version of Oloproof wrote this judges file. Upgrade oloproof-core."
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
        return (
            "the judges file has a merge conflict. Delete the markers and keep both sides' lines."
        )
    return "the judges file is damaged or was edited. Restore it from git."


@contextmanager
def appending(path: JudgesFile) -> Iterator[tuple[list[Line], list[Event]]]:
    """The lines so far, and a list to add to. Others wait; all additions are kept, or none."""
    with _locked(path):
        known, text, check, merges = _read(path)
        added: list[Event] = []
        yield known, added
        lines = [text.rstrip("\r\n")] if known else []
        for event in added:
            joined = event.model_copy(update={"merges": merges})
            line, check = _seal(
                joined.model_dump_json(exclude=None if merges else {"merges"}), check
            )
            lines.append(line)
            merges = ()
        if added:
            write_whole(path, "\n".join(lines).encode() + b"\n")


@contextmanager
def _locked(path: JudgesFile) -> Iterator[None]:
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    # A lock file cannot be removed safely while others wait on it, so it stays out of git's sight.
    lock_file = target.parent / OWN_FOLDER / f"{target.name}.lock"
    try:
        target.parent.stat()  # The lock would create a mistyped folder.
        make_ignored_folder(lock_file.parent)
        held = FileLock(lock_file).acquire(timeout=_LOCK_SECONDS)
    except Timeout:
        name = printable(os.fspath(path))
        raise OloproofError(f"{name}: another command is writing to it. Try again.") from None
    except OSError as error:
        raise cannot_write(path, error) from error
    with held:
        yield
