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
    with source.open() as file:
        with _damage_reported(source, None):
            archive = zipfile.ZipFile(file)
        yield Archive(source, archive)


class Archive:
    def __init__(self, source: Source, archive: zipfile.ZipFile) -> None:
        self._source, self._archive = source, archive
        self._sizes_read: dict[str, int] = {}
        self.names = set(archive.namelist())

    def read(self, name: str) -> bytes:
        member = self._archive.getinfo(name)
        self._sizes_read[name] = member.file_size
        if sum(self._sizes_read.values()) > MAX_FILE_BYTES:
            raise self._source.error(f"decompressed, {TOO_LARGE}", name)
        # Each read stops at the stated size, so a member that understates it cannot fill memory.
        with _damage_reported(self._source, name):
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
