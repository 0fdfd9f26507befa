"""A store that lasts as long as its object: for tests, and for runs that should leave no trace."""

from collections.abc import Sequence
from threading import Lock

from oloproof_core import Entry, Store, hookimpl


class MemoryStore:
    def __init__(self) -> None:
        self._runs: dict[str, tuple[bytes, dict[str, Entry]]] = {}
        self._lock = Lock()

    def save(self, runs: Sequence[tuple[Entry, bytes]]) -> None:
        with self._lock:
            for entry, data in runs:
                self._runs.setdefault(entry.run_id, (data, {}))[1].setdefault(entry.key, entry)

    def entries(self) -> list[Entry]:
        with self._lock:
            return [entry for _, entries in self._runs.values() for entry in entries.values()]

    def load(self, run_id: str) -> bytes | None:
        found = self._runs.get(run_id)
        return found[0] if found else None

    def delete(self, run_id: str) -> None:
        with self._lock:
            self._runs.pop(run_id, None)


@hookimpl
def oloproof_store(url: str) -> Store:
    return MemoryStore()
