"""What the SQL stores share: two tables, and the format version that describes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

from oloproof_core import Entry, OloproofError
from oloproof_core.kit import option

FORMAT_VERSION = 1

Execute: TypeAlias = Callable[[str, Sequence[object]], list[Any]]
"""Runs one statement, whose parameters are marked `?`, and returns its rows."""


class SqlStore(ABC):
    """A store in any SQL database that gives it transactions."""

    title: str
    """What messages call the store. It never holds a password."""
    bytes_type: str

    @abstractmethod
    def transaction(self, write: bool) -> AbstractContextManager[Execute]:
        """Writers take turns. The database's own errors leave as `OloproofError`."""

    @abstractmethod
    def has_tables(self, execute: Execute) -> bool: ...

    def save(self, runs: Sequence[tuple[Entry, bytes]]) -> None:
        with self.transaction(write=True) as execute:
            if not self._is_set_up(execute):
                self._set_up(execute)
            for entry, data in runs:
                execute(
                    "INSERT INTO oloproof_runs VALUES (?, ?) ON CONFLICT DO NOTHING",
                    (entry.run_id, data),
                )
                execute(
                    "INSERT INTO oloproof_entries VALUES (?, ?, ?) ON CONFLICT DO NOTHING", entry
                )

    def entries(self) -> list[Entry]:
        return [
            Entry(*row) for row in self._read("SELECT run_id, key, details FROM oloproof_entries")
        ]

    def load(self, run_id: str) -> bytes | None:
        rows = self._read("SELECT data FROM oloproof_runs WHERE run_id = ?", run_id)
        return rows[0][0] if rows and isinstance(rows[0][0], bytes) else None

    def delete(self, run_id: str) -> None:
        with self.transaction(write=True) as execute:
            if self._is_set_up(execute):
                execute("DELETE FROM oloproof_entries WHERE run_id = ?", (run_id,))
                execute("DELETE FROM oloproof_runs WHERE run_id = ?", (run_id,))

    def _read(self, query: str, *parameters: object) -> list[Any]:
        with self.transaction(write=False) as execute:
            return execute(query, parameters) if self._is_set_up(execute) else []

    def _is_set_up(self, execute: Execute) -> bool:
        if not self.has_tables(execute):
            return False
        match execute("SELECT version FROM oloproof_format", ()):
            case [(version,)] if version == FORMAT_VERSION:
                return True
            case [(int(version),)] if version > FORMAT_VERSION:
                problem = "a newer version of Oloproof wrote this store. Upgrade this installation"
            case _:
                problem = "the store is damaged: it has no format version. Move it aside"
        remedy = f"name another store with {option('store')}"
        raise OloproofError(f"{self.title}: {problem}, or {remedy}.")

    def _set_up(self, execute: Execute) -> None:
        for table in (
            "oloproof_format (version INTEGER NOT NULL)",
            f"oloproof_runs (run_id TEXT PRIMARY KEY, data {self.bytes_type} NOT NULL)",
            "oloproof_entries (run_id TEXT, key TEXT, details TEXT NOT NULL, "
            "PRIMARY KEY (run_id, key))",
        ):
            execute(f"CREATE TABLE {table}", ())
        execute("INSERT INTO oloproof_format VALUES (?)", (FORMAT_VERSION,))
