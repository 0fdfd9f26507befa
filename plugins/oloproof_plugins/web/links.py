"""A report's link. It holds all that the store does not, so it outlives the server."""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple, Self

import msgspec
from starlette.exceptions import HTTPException

from oloproof_core import Run, RunStore
from oloproof_plugins.web.policies import PolicyText

_LONGEST_LINK = 6000  # Common proxies refuse a request line past 8 KiB.
_MAX_UNPACKED_BYTES = 256 * 1024


class LinkedRun(NamedTuple):
    id: str
    name: str
    notes: tuple[str, ...]


class Link(msgspec.Struct, array_like=True):
    runs: Annotated[list[LinkedRun], msgspec.Meta(min_length=1, max_length=2)]
    policy: PolicyText | None

    @classmethod
    def to(cls, runs: Sequence[Run], policy: PolicyText | None) -> Self:
        return cls([LinkedRun(run.id, run.name, run.notes) for run in runs], policy)

    @classmethod
    def unpack(cls, packed: str) -> Self:
        try:
            data = zlib.decompressobj().decompress(
                urlsafe_b64decode(packed[:_LONGEST_LINK] + "=="), _MAX_UNPACKED_BYTES
            )
            return msgspec.json.decode(data, type=cls)
        except (ValueError, RecursionError, zlib.error, msgspec.DecodeError):
            raise HTTPException(404, "This link is damaged. Was all of it copied?") from None

    def path(self) -> str | None:
        """None if the policy is too long to travel in a link."""
        data = msgspec.json.encode(self)
        packed = urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip("=")
        fits = len(packed) <= _LONGEST_LINK and len(data) <= _MAX_UNPACKED_BYTES
        return f"/reports/{packed}" if fits else None

    def load(self, store: RunStore) -> list[Run]:
        return [replace(store.get(run.id), name=run.name, notes=run.notes) for run in self.runs]
