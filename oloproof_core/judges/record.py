"""The judges file: append-only lines that each end in their own checksum."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import Field, TypeAdapter, ValidationError

from oloproof_core.errors import OloproofError
from oloproof_core.files import cannot_write, write_whole
from oloproof_core.judges.events import FORMAT_VERSION, Defined, Event
from oloproof_core.scores.source import Source

JudgesFile: TypeAlias = str | os.PathLike[str]

DEFAULT_JUDGES = "oloproof-judges.jsonl"
_LOCK_SECONDS = 30


@cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="event")])


def _sealed(body: str) -> str:
    return f'{body[:-1]},"check":"{zlib.crc32(body.encode()):08x}"}}'


def read_events(path: JudgesFile) -> list[Event]:
    if os.fspath(path) and not os.path.lexists(path):
        return []
    source = Source(path)
    events: list[Event] = []
    defined: set[str] = set()
    # A merge can bring the same line in twice.
    seen = {""}
    for number, line in enumerate(map(str.strip, source.text().split("\n")), 1):
        if line in seen:
            continue
        seen.add(line)
        event = _parse(line)
        if isinstance(event, Defined) and event.definition.id == event.evaluator:
            defined.add(event.evaluator)
        if event is None or event.evaluator not in defined:
            raise source.error(_diagnosis(line), f"line {number}")
        events.append(event)
    return events


def _parse(line: str) -> Event | None:
    body = line.rpartition(',"check":')[0] + "}"
    try:
        return _events().validate_json(body) if _sealed(body) == line else None
    except ValidationError:
        return None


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
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    try:
        target.parent.stat()
        with FileLock(target.with_name(f".{target.name}.lock"), timeout=_LOCK_SECONDS):
            added: list[Event] = []
            yield read_events(path), added
            if added:
                before = Source(path).text().rstrip("\r\n") if target.exists() else ""
                lines = [_sealed(event.model_dump_json()) for event in added]
                write_whole(path, "\n".join(filter(None, [before, *lines])).encode() + b"\n")
    except Timeout:
        raise OloproofError(f"{path}: another command is writing to it. Try again.") from None
    except OSError as error:
        raise cannot_write(path, error) from error
