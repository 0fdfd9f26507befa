"""The judges file: append-only lines, each with a checksum and that of the line it followed."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple, TypeAlias

from pydantic import Field, TypeAdapter, ValidationError

from oloproof_core._util.files import OWN_FOLDER, cannot_write, make_ignored_folder, write_whole
from oloproof_core.errors import OloproofError, printable
from oloproof_core.judges.events import FORMAT_VERSION, Defined, Event
from oloproof_core.scores.source import Source

JudgesFile: TypeAlias = str | os.PathLike[str]

DEFAULT_JUDGES = "oloproof-judges.jsonl"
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


class _Contents(NamedTuple):
    events: list[Event]
    text: str
    last_check: str


def read_events(path: JudgesFile) -> list[Event]:
    return _read(path).events


def _read(path: JudgesFile) -> _Contents:
    if os.fspath(path) and _is_absent(path):
        return _Contents([], "", _START)
    source = Source(path)
    text, check = source.text(), _START
    events: list[Event] = []
    # A merge can bring the same line in twice, and can put other lines before it.
    seen, checks, defined = {""}, {_START}, set()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line in seen:
            continue
        seen.add(line)
        if not (unsealed := _unseal(line)):
            raise source.error(_diagnosis(line), f"line {number}")
        event, follows, check = unsealed
        if isinstance(event, Defined) and event.definition.id == event.evaluator:
            defined.add(event.evaluator)
        if follows not in checks or event.evaluator not in defined:
            problem = "the judges file has lost a line before this one. Restore it from git."
            raise source.error(problem, f"line {number}")
        checks.add(check)
        events.append(event)
    return _Contents(events, text, check)


def _is_absent(path: JudgesFile) -> bool:
    """A file that is only out of reach may hold a retirement, or labels that would block."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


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
def appending(path: JudgesFile) -> Iterator[tuple[list[Event], list[Event]]]:
    """The events so far, and a list to add to. Others wait; all additions are kept, or none."""
    with _locked(path):
        known, text, check = _read(path)
        added: list[Event] = []
        yield known, added
        lines = [text.rstrip("\r\n")] if known else []
        for event in added:
            line, check = _seal(event.model_dump_json(), check)
            lines.append(line)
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
