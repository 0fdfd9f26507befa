"""Reads JSON into declared fields. The rest, which is most of an export, is skipped unbuilt."""

import io
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec

from oloproof_core import Source

T = TypeVar("T")
_BUFFER_BYTES = 256 * 1024  # The default holds only a line or two of an export.

# msgspec takes only strict JSON in UTF-8. `Source` reads what else is valid, or says what is wrong.
_NOT_STRICT_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def read_json(source: Source, shape: type[T]) -> T:
    """The whole file as `shape`."""

    def read_bytes() -> bytes:
        with source.open() as file:
            return file.read()

    return decode(source, shape, read_bytes, source.json)


def decode(
    source: Source,
    shape: type[T],
    read_bytes: Callable[[], bytes],
    parse_slowly: Callable[[], object],
    place: str | None = None,
) -> T:
    """JSON from any place as `shape`. `parse_slowly` takes over where it is not strict JSON."""
    try:
        return msgspec.json.decode(_without_nan(read_bytes()), type=shape)
    except msgspec.ValidationError as error:
        raise _unexpected(source, error, place) from None
    except _NOT_STRICT_JSON:
        pass
    return convert(source, parse_slowly(), shape, place)


def read_json_lines(source: Source, shape: type[T]) -> Iterator[tuple[str, T]]:
    """Each line that is not empty, with its place."""
    decoder, done = msgspec.json.Decoder(shape), 0
    try:
        with io.BufferedReader(source.open(), _BUFFER_BYTES) as file:  # type: ignore[type-var]
            for number, line in enumerate(file, 1):
                if not line.isspace():
                    yield f"line {number}", decoder.decode(line)
                done = number
    except _NOT_STRICT_JSON:
        for number, value in source.json_lines():
            if number > done:
                yield f"line {number}", convert(source, value, shape, f"line {number}")


def read_json_array(source: Source) -> Iterator[Any]:
    """Each item of an array, built only when its turn comes."""
    done = 0
    try:
        with source.open() as file:
            items = msgspec.json.decode(file.read(), type=list[msgspec.Raw])
        for item in items:
            yield msgspec.json.decode(item)
            done += 1
    except _NOT_STRICT_JSON:
        yield from source.json()[done:]


def convert(source: Source, value: Any, shape: type[T], place: str | None) -> T:
    """A value that is already parsed, as `shape`."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise _unexpected(source, error, place) from None
    except UnicodeEncodeError:
        raise source.error("a key or number is broken Unicode. Export it again.", place) from None


def _without_nan(data: bytes) -> bytes:
    """Python writes a bare NaN for "no score". Here that means what null does."""
    # Searching from the end takes a third of the time that `replace` needs to find nothing.
    return data if data.rfind(b'": NaN') < 0 else data.replace(b'": NaN', b'":null')


def _unexpected(source: Source, error: Exception, place: str | None) -> Exception:
    # msgspec names types and declared fields, never a value or a mapping's key.
    problem, _, path = str(error).partition(" - at ")
    where = ", ".join(filter(None, [place, path.strip("`$.")]))
    return source.error(f"not what the tool writes. {problem}. Export it again.", where)
