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
    """Only in a link from before the store kept each import's notes. It has no reference."""
    reference: str = ""

    def load(self, store: RunStore) -> Run:
        if self.reference:
            return replace(store.get(self.reference), name=self.name)
        # Any import of that time and name could be meant. Take the one that trusts least.
        early = [
            info
            for info in store.imports()
            if (info.id, info.name) == (self.id, self.name) and info.notes is None
        ]
        early.sort(key=lambda info: sum(criterion.deterministic for criterion in info.criteria))
        run = store.load(early[0]) if early else store.get(self.id)
        return replace(run, name=self.name, notes=self.notes)


class Link(msgspec.Struct, array_like=True):
    runs: Annotated[list[LinkedRun], msgspec.Meta(min_length=1, max_length=2)]
    policy: PolicyText | None
    further_policies: tuple[PolicyText, ...] = ()

    @classmethod
    def to(cls, runs: Sequence[Run], policies: Sequence[PolicyText]) -> Self:
        linked = [LinkedRun(run.id, run.name, (), RunStore.reference(run)) for run in runs]
        return cls(linked, policies[0] if policies else None, tuple(policies[1:]))

    @property
    def policies(self) -> dict[str, PolicyText]:
        """Each policy, by the name that it downloads under."""
        given = [self.policy, *self.further_policies] if self.policy else []
        return {
            policy.file_name.replace(".", f"-{number}." if number > 1 else "."): policy
            for number, policy in enumerate(given, 1)
        }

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
        return [run.load(store) for run in self.runs]
