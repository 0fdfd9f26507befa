"""Reads members of a zip file within the size limit, Zstandard ones in several frames included."""

import copy
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from oloproof_core import Source
from oloproof_core.kit import MAX_FILE_BYTES, TOO_LARGE

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTANDARD = 93
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)


@contextmanager
def open_archive(source: Source) -> Iterator["Archive"]:
    """Open a zip file, or say that it is damaged."""
    with source.open() as file:
        with _damage_reported(source, None):
            archive = zipfile.ZipFile(file)
        yield Archive(source, archive)


class Archive:
    """An open zip file, whose members may together decompress to the limit on a file."""

    def __init__(self, source: Source, archive: zipfile.ZipFile) -> None:
        self._source, self._archive = source, archive
        self._names_read: set[str] = set()
        self._bytes_read = 0
        self.names = set(archive.namelist())

    def size(self, name: str) -> int:
        """A member's stated size when decompressed."""
        return self._archive.getinfo(name).file_size

    def read(self, name: str) -> bytes:
        """A member's bytes."""
        member = self._archive.getinfo(name)
        # A member in a folder may be named after a case, and so hold content.
        place = name.partition("/")[0]
        if name not in self._names_read:
            self._names_read.add(name)
            self._bytes_read += member.file_size
        if self._bytes_read > MAX_FILE_BYTES:
            raise self._source.error(f"decompressed, {TOO_LARGE}", place)
        # Each read stops at the stated size, so a member that understates it cannot fill memory.
        with _damage_reported(self._source, place):
            if member.compress_type == _ZSTANDARD:
                return self._read_frames(member)
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            with self._archive.open(member) as file:
                return file.read(member.file_size)

    def _read_frames(self, member: zipfile.ZipInfo) -> bytes:
        # Even a `zipfile` that knows Zstandard stops after one frame, so it hands over raw bytes.
        raw = copy.copy(member)
        raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
        del raw.CRC
        with self._archive.open(raw) as compressed, zstd.open(compressed) as file:
            data = file.read(member.file_size)
        if zlib.crc32(data) != member.CRC:
            raise zipfile.BadZipFile
        return data


@contextmanager
def _damage_reported(source: Source, place: str | None) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        problem = "the archive is damaged or was cut short (truncated). Copy it again."
        raise source.error(problem, place) from None
