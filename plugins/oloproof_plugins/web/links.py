"""A report's link. It holds all that the store does not, so it outlives the server."""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple, Self

import msgspec
from starlette.exceptions import HTTPException

from oloproof_core import OloproofError, Run, RunStore
from oloproof_core.kit import Policy, quote_name
from oloproof_plugins.web.policies import OwnPolicy, PolicyText

IN_THE_FORM = "-"
"""Stands in an address for a link that is too long for one, and is sent as a field."""
_LONGEST_LINK = 3400  # By default, nginx fails an answer whose headers pass 4 KiB.
_MAX_UNPACKED_BYTES = 12 * 1024**2
_MAX_POLICIES = 8


class LinkedRun(NamedTuple):
    """One import of a run, under the name that it was shown with."""

    id: str
    name: str
    notes: tuple[str, ...]
    """Only in a link from before the store kept each import's notes. It has no reference."""
    reference: str = ""

    def load(self, store: RunStore) -> Run:
        try:
            run = store.get(self.reference) if self.reference else self._load_early(store)
        except OloproofError:
            raise HTTPException(
                404,
                f"The run {quote_name(self.name)} has been deleted from this server's store, so "
                "this link no longer works. Compare the files again.",
            ) from None
        return replace(run, name=self.name)

    def _load_early(self, store: RunStore) -> Run:
        # Any import of that time and name could be meant. Take the one that trusts least.
        early = [
            info
            for info in store.imports()
            if (info.id, info.name) == (self.id, self.name) and info.notes is None
        ]
        early.sort(key=lambda info: sum(criterion.deterministic for criterion in info.criteria))
        return replace(store.load(early[0]) if early else store.get(self.id), notes=self.notes)


class Link(msgspec.Struct, array_like=True, frozen=True):
    """Runs, and what to decide on them. Old links must open, so a new field goes last."""

    runs: Annotated[list[LinkedRun], msgspec.Meta(min_length=1, max_length=1000)]
    policy: PolicyText | None = None
    further_policies: tuple[PolicyText, ...] = ()
    own: OwnPolicy = OwnPolicy()
    read: dict[str, Any] = {}
    """The options that the files were read with, as a policy's `read`."""
    by: tuple[str, ...] = ()
    attempt: str | None = None
    is_of_uploads: bool = False
    """Then `read` is known to be all that the files were read with."""

    def to(self, runs: Sequence[Run]) -> Self:
        return self.but(runs=[LinkedRun(r.id, r.name, (), RunStore.reference(r)) for r in runs])

    def but(self, **changes: object) -> Self:
        return msgspec.structs.replace(self, **changes)

    @property
    def uploaded(self) -> list[PolicyText]:
        return [self.policy, *self.further_policies] if self.policy else []

    def with_uploaded(self, policies: Sequence[PolicyText]) -> Self:
        if len(policies := list(dict.fromkeys(policies))) > _MAX_POLICIES:
            raise OloproofError(f"give at most {_MAX_POLICIES} policies.")
        return self.but(policy=next(iter(policies), None), further_policies=tuple(policies[1:]))

    @property
    def policies(self) -> dict[str, PolicyText]:
        """Each policy, by the name that it downloads under."""
        given = [*self.uploaded, self.own.policy] if self.own.text else self.uploaded
        return {
            policy.file_name.replace(".", f"-{number}." if number > 1 else "."): policy
            for number, policy in enumerate(given, 1)
        }

    def load_policies(self) -> list[Policy] | None:
        return [policy.load() for policy in self.policies.values()] or None

    def load(self, store: RunStore) -> list[Run]:
        return [run.load(store) for run in self.runs]

    @classmethod
    def unpack(cls, packed: str) -> Self:
        try:
            data = zlib.decompressobj().decompress(
                urlsafe_b64decode(packed + "=="), _MAX_UNPACKED_BYTES
            )
            return msgspec.json.decode(data, type=cls)
        except (ValueError, RecursionError, zlib.error, msgspec.DecodeError):
            raise damaged() from None

    def address(self, section: str) -> "Address":
        data = zlib.compress(msgspec.json.encode(self), 9)
        return Address(section, urlsafe_b64encode(data).decode().rstrip("="))


class Address(NamedTuple):
    """Where a link leads, such as under `reports`."""

    section: str
    packed: str

    @property
    def fits(self) -> bool:
        return len(self.packed) <= _LONGEST_LINK

    @property
    def path(self) -> str:
        return f"/{self.section}/{self.packed if self.fits else IN_THE_FORM}"


def damaged() -> HTTPException:
    """The refusal of a link that cannot be read."""
    return HTTPException(404, "This link is damaged. Was all of it copied?")
