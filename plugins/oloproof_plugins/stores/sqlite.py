"""The default store: one SQLite file, made at the first save."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from oloproof_core import OloproofError, Store, hookimpl, printable
from oloproof_core.kit import cannot_write, make_ignored_folder, option
from oloproof_plugins.stores._sql import Execute, SqlStore

_FILE_IN_FOLDER = "store.sqlite"
_LOCK_SECONDS = 8
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "Another program has it locked. Close that, or try again.",
    sqlite3.SQLITE_FULL: "Free some disk space.",
    sqlite3.SQLITE_IOERR: "Check that the disk has room and is healthy.",
    sqlite3.SQLITE_READONLY: "Make it writable, or name another store with {store}.",
    sqlite3.SQLITE_CANTOPEN: "Check its folder's permissions, or name another with {store}.",
}
_DAMAGED = "It is damaged, or no Oloproof store. Move it aside and import the scores files again."


class SqliteStore(SqlStore):
    """A path that is a folder, or is new and has no suffix, gets its file inside."""

    bytes_type = "BLOB"

    def __init__(self, path: Path) -> None:
        self._in_own_folder = path.is_dir() or not (path.suffix or path.exists())
        self.path = path / _FILE_IN_FOLDER if self._in_own_folder else path
        self.title = printable(str(self.path))

    @contextmanager
    def transaction(self, write: bool) -> Iterator[Execute]:
        try:
            if write and self._in_own_folder:
                make_ignored_folder(self.path.parent)
            elif write:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            # Reading a store that is not there must not create it.
            file = self.path if write or self.path.exists() else ":memory:"
            database = sqlite3.connect(file, timeout=_LOCK_SECONDS, isolation_level=None)
            with closing(database):
                # Small pages keep a store of small runs smaller than their files.
                database.execute("PRAGMA page_size = 1024")
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield lambda query, parameters: database.execute(query, parameters).fetchall()
                database.execute("COMMIT")
        except (sqlite3.Error, UnicodeDecodeError) as error:  # Its message may quote the damage.
            remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, _DAMAGED)
            cause = printable(str(error)[:80])
            raise OloproofError(
                f"{self.title}: cannot use the store ({cause}). "
                + remedy.format(store=option("store"))
            ) from error
        except OSError as error:
            raise cannot_write(self.path, error) from error

    def has_tables(self, execute: Execute) -> bool:
        return bool(execute("SELECT 1 FROM sqlite_master WHERE name = 'oloproof_format'", ()))


@hookimpl
def oloproof_store(url: str) -> Store:
    """The store at a `sqlite:///` URL."""
    return SqliteStore(Path(url.partition("://")[2].removeprefix("/")).expanduser())
