"""A file to import: its bytes, text or JSON, within the limits and without quoting any of it."""

import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias, cast

import numpy as np

from oloproof_core._util.limits import MAX_FILE_BYTES, MAX_ROWS, TOO_LARGE, TOO_MANY_ROWS
from oloproof_core._util.progress import PROGRESS
from oloproof_core.errors import OloproofError, printable

STANDARD_INPUT = "-"
HEAD_BYTES = 64 * 1024
LONG_WORK_BYTES = 8 * 1024**2
_CHUNK_BYTES = 1024**2
_GZIP = b"\x1f\x8b"
_HELD_UNPACKED_BYTES = 256 * 1024**2


class _RepeatedKeyError(Exception):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise _RepeatedKeyError
    return fields


_parse_with_unique_keys = json.JSONDecoder(object_pairs_hook=_without_repeats).decode


def count_of(mark: bytes, data: bytes) -> int:
    if len(mark) > 1:
        return data.count(mark)
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == mark[0]))  # Several times quicker.


class _Unpacking(io.BufferedReader):
    """Hides the packed file's descriptor, which polars would read in place of the stream."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation


class Source:
    """A file or folder. `name` is what messages call it, where that is not its path.

    With `content`, such as an upload, the path only lends its file name, and no disk is read.
    The path `-` is standard input. A gzipped file reads as what it holds.
    """

    _DRAINED_PAST = MAX_FILE_BYTES
    _packed = False
    rows: Any = None
    """A data frame or a list of row dicts, in place of a file. `read_table` reads it."""

    def __init__(
        self, path: str | os.PathLike[str], name: str | None = None, *, content: bytes | None = None
    ) -> None:
        if path == STANDARD_INPUT and content is None:
            if sys.stdin is None or sys.stdin.isatty():
                raise OloproofError("'-' reads standard input, and nothing is piped to it.")
            path, content = "stdin", self._drain(sys.stdin.buffer)
        # Nothing can exist under the null device, so no importer finds a real file or neighbour.
        self.path = Path(path) if content is None else Path(os.devnull, Path(path).name)
        self.name = printable(name or os.fspath(path))
        if not os.fspath(path):
            raise OloproofError("a file name is empty. Is a variable unset?")
        try:
            if content is None and not (self.path.is_file() or self.path.is_dir()):
                # A pipe can be read only once, and recognising it reads.
                with self.path.open("rb") as pipe:
                    content = self._drain(pipe)
            self.size = self.path.stat().st_size if content is None else len(content)
        except OSError as error:
            raise self._unreadable(error) from error
        self._content = content
        if self.size > MAX_FILE_BYTES:
            raise self.error(TOO_LARGE)
        if self.head.startswith(_GZIP):
            self._unpack()

    @classmethod
    def in_memory(cls, rows: Any, name: str) -> "Source":
        """A data frame or a list of row dicts, as a source with no bytes."""
        source = cls("frame", name, content=b"")
        source.rows = rows
        return source

    @classmethod
    def of(cls, file: "File") -> "Source":
        """The source itself, or the one at this path."""
        return file if isinstance(file, Source) else cls(file)

    def error(self, message: str, place: str | None = None) -> OloproofError:
        """The error to raise about this file, or about a place in it such as `row 3`."""
        return OloproofError(f"{self.name}{f', {place}' if place else ''}: {message}")

    def progress(self, doing: str) -> None:
        """Say what is under way, if the file is large enough to keep someone waiting."""
        if self.size > LONG_WORK_BYTES:
            PROGRESS.info("%s %s (%d MB)...", doing, self.name, self.size // 10**6)

    def open(self) -> BinaryIO:
        """The bytes, from the start."""
        try:
            if self._packed:
                packed = self.path if self._content is None else io.BytesIO(self._content)
                return cast(BinaryIO, _Unpacking(gzip.open(packed)))
            return self.path.open("rb") if self._content is None else io.BytesIO(self._content)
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

    def check_row_limit(self, row_end: bytes, other_rows: int = 0) -> None:
        """Refuse a file with too many rows before any is parsed, by counting what ends one."""
        if self.size <= MAX_ROWS:
            return
        rows, carried = -other_rows, b""
        with self.open() as file:
            while chunk := file.read(_CHUNK_BYTES):
                if (rows := rows + count_of(row_end, carried + chunk)) > MAX_ROWS:
                    raise self.error(TOO_MANY_ROWS)
                carried = chunk[len(chunk) - len(row_end) + 1 :]

    def text(self) -> str:
        """The whole text, in whichever supported encoding it has."""
        from charset_normalizer import from_bytes

        with self.open() as file:
            # An empty sample leaves the choice to what decodes, not to how the ids look.
            match = from_bytes(
                file.read(),
                cp_isolation=["utf_8", "utf_16", "cp1252"],
                steps=1,
                chunk_size=0,
                preemptive_behaviour=False,
            ).best()
        # Other wide encodings decode without an error, but to NULs between the letters.
        if match is None or "\0" in str(match)[:4]:
            raise self.error(
                "it is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark. "
                "Save it as UTF-8."
            )
        return str(match)

    def json(self, *, unique_keys: bool = False) -> Any:
        """The parsed document. With `unique_keys`, a key that occurs twice is refused."""
        return self._parse(self.text(), None, unique_keys)

    def json_lines(self, *, unique_keys: bool = False) -> Iterator[tuple[int, Any]]:
        """Each line that is not empty, parsed, with its number."""
        text, start, number = self.text(), 0, 1
        while start < len(text):
            end = text.find("\n", start) + 1 or len(text)
            if line := text[start:end].strip():
                yield number, self._parse(line, number, unique_keys)
            start, number = end, number + 1

    def _parse(self, text: str, line: int | None, unique_keys: bool) -> Any:
        try:
            return _parse_with_unique_keys(text) if unique_keys else json.loads(text)
        except json.JSONDecodeError as error:
            problem = (
                "it is not valid JSON. If the file was cut short (truncated), export it again."
            )
            if line and text == "{":
                problem = "JSON Lines has one whole object a line. Write it unindented (jq -c)."
            line = line or error.lineno
        except _RepeatedKeyError:
            problem = "an object has the same key twice. Remove one."
        except RecursionError:
            problem = "its JSON nesting is deeper than the parser's limit."
        except ValueError:
            problem = "a number has more digits than the parser's limit."
        raise self.error(problem, f"line {line}" if line else None)

    def _unpack(self) -> None:
        """Measure what a gzipped file holds, and keep that in memory only if it is small."""
        self._packed, self.size = True, 0
        del self.head
        chunks = []
        try:
            with self.open() as file:
                while chunk := file.read(_CHUNK_BYTES):
                    self.size += len(chunk)
                    if self.size > MAX_FILE_BYTES:
                        raise self.error(f"unpacked, {TOO_LARGE}")
                    if self.size <= _HELD_UNPACKED_BYTES:
                        chunks.append(chunk)
        except (OSError, EOFError, zlib.error):
            raise self.error("it is damaged or truncated gzip. Compress it again.") from None
        if self.size <= _HELD_UNPACKED_BYTES:
            self._packed, self._content = False, b"".join(chunks)

    def _drain(self, file: BinaryIO) -> bytes:
        data = io.BytesIO()
        while data.tell() <= self._DRAINED_PAST and (chunk := file.read(_CHUNK_BYTES)):
            data.write(chunk)
        return data.getvalue()

    def _unreadable(self, error: OSError) -> OloproofError:
        return self.error(f"cannot read it ({error.strerror}). Check the path.")


File: TypeAlias = str | os.PathLike[str] | Source
