"""A file to import: its bytes, text or JSON, within the limits and without quoting any of it."""

import io
import json
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from charset_normalizer import from_bytes

from oloproof_core.errors import OloproofError, printable
from oloproof_core.limits import MAX_FILE_BYTES, TOO_LARGE
from oloproof_core.progress import PROGRESS

HEAD_BYTES = 64 * 1024
LONG_WORK_BYTES = 8 * 1024**2


class Source:
    """A file or folder. `name` is what messages call it, where that is not its path."""

    def __init__(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        self.path = Path(path)
        self.name = printable(name or os.fspath(path))
        if not os.fspath(path):
            raise OloproofError("a file name is empty. Is a variable unset?")
        try:
            self.size = self.path.stat().st_size
            # A pipe can be read only once, and recognising it is already a read.
            self._piped = None if self.path.is_file() or self.path.is_dir() else self._drain()
        except OSError as error:
            raise self._unreadable(error) from error
        if self.size > MAX_FILE_BYTES:
            raise self.error(TOO_LARGE)

    def error(self, message: str, place: str | None = None) -> OloproofError:
        """The error to raise about this file, or about a place in it such as `row 3`."""
        return OloproofError(f"{self.name}{f', {place}' if place else ''}: {message}")

    def progress(self, doing: str) -> None:
        """Say what is under way, if the file is large enough to keep someone waiting."""
        if self.size > LONG_WORK_BYTES:
            PROGRESS.info("%s %s (%d MB)...", doing, self.name, self.size // 10**6)

    def open(self) -> BinaryIO:
        try:
            return self.path.open("rb") if self._piped is None else io.BytesIO(self._piped)
        except OSError as error:
            raise self._unreadable(error) from error

    @cached_property
    def head(self) -> bytes:
        """The first 64 KiB; nothing for a folder."""
        if self.path.is_dir():
            return b""
        with self.open() as file:
            return file.read(HEAD_BYTES)

    @cached_property
    def opening(self) -> str:
        """The ASCII characters of `head` in any supported encoding, to recognise a format by."""
        return self.head.replace(b"\0", b"").decode("ascii", "ignore").lstrip()

    def text(self) -> str:
        with self.open() as file:
            # An empty sample leaves the choice to what decodes, not to how the ids look.
            match = from_bytes(
                file.read(),
                cp_isolation=["utf_8", "utf_16", "cp1252"],
                steps=1,
                chunk_size=0,
                preemptive_behaviour=False,
            ).best()
        if match is None:
            raise self.error("it is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
        return str(match)

    def json(self) -> Any:
        return self._parse(self.text(), first_line=1)

    def json_lines(self) -> Iterator[tuple[int, Any]]:
        """Each line that is not empty, parsed, with its number."""
        text, start, number = self.text(), 0, 1
        while start < len(text):
            end = text.find("\n", start) + 1 or len(text)
            if line := text[start:end].strip():
                yield number, self._parse(line, number)
            start, number = end, number + 1

    def _parse(self, text: str, first_line: int) -> Any:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise self.error(
                "it is not valid JSON. If the file was cut short (truncated), export it again.",
                f"line {first_line + error.lineno - 1}",
            ) from None
        except RecursionError:
            problem = "its JSON nesting is deeper than the parser's limit."
        except ValueError:
            problem = "a number has more digits than the parser's limit."
        raise self.error(problem, f"line {first_line}")

    def _drain(self) -> bytes:
        with self.path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        self.size = len(data)
        return data

    def _unreadable(self, error: OSError) -> OloproofError:
        return self.error(f"cannot read it ({error.strerror}). Check the path.")
