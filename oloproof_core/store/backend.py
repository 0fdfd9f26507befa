"""What a store plugin provides, and the core's guarded way of calling one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from oloproof_core import registry
from oloproof_core.errors import OloproofError


class Entry(NamedTuple):
    """A record about some stored bytes. A store keeps these texts and need not understand them."""

    run_id: str
    key: str
    details: str


@runtime_checkable
class Store(Protocol):
    """What a store plugin's hook returns: bytes by id, and entries that describe them."""

    def save(self, runs: Sequence[tuple[Entry, bytes]]) -> None:
        """Keep all of these or none. Keep only the first entry for each run id and key, and only
        the first bytes for each run id. Other processes may be saving the same ones."""

    def entries(self) -> Iterable[Entry]:
        """Every entry, in any order."""

    def load(self, run_id: str) -> bytes | None:
        """The run's bytes, or None."""

    def delete(self, run_id: str) -> None:
        """Remove the run's bytes and entries, if there are any."""


class Backend:
    """The store at a URL. Whatever goes wrong in it is reported with its plugin's name."""

    def __init__(self, url: str) -> None:
        self._plugin = registry.load("store", url.partition("://")[0].lower())
        self._store = self._plugin.call("oloproof_store", Store, url=url)  # type: ignore[type-abstract]

    def save(self, items: Sequence[tuple[Entry, bytes]]) -> None:
        with self._plugin.blamed():
            self._store.save(items)

    def entries(self) -> list[Entry]:
        with self._plugin.blamed():
            return [self._plugin.expect(entry, Entry) for entry in self._store.entries()]

    def load(self, stored_id: str) -> bytes:
        with self._plugin.blamed():
            return self._plugin.expect(self._store.load(stored_id) or b"", bytes)

    def delete(self, stored_id: str) -> None:
        with self._plugin.blamed():
            self._store.delete(stored_id)


def damaged(what: str) -> OloproofError:
    """The error for a part of the store that cannot be read."""
    return OloproofError(
        f"the store is damaged: {what} cannot be read. Move the store aside and import the "
        "scores files again. Labels are not kept there."
    )
