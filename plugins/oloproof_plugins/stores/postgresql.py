"""A store on a PostgreSQL server, which a team's CI jobs can share.

No message quotes the URL or a failed connection's own text: in a mistyped URL, a piece of the
password can pass for the host, the port or the database.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from threading import Thread
from typing import TYPE_CHECKING, Any

from oloproof_core import OloproofError, Store, hookimpl, printable
from oloproof_plugins.stores._sql import Execute, SqlStore

if TYPE_CHECKING:
    from psycopg import Connection

_ANSWER_SECONDS = 6
_LOCK_SECONDS = 30
_WRITERS_LOCK = int.from_bytes(b"oloproof")
_SETTINGS = {
    "client_encoding": "utf8",
    "connect_timeout": _ANSWER_SECONDS,
    # These notice a server that drops off the network in the middle of a transaction.
    "keepalives_idle": 3,
    "keepalives_interval": 1,
    "keepalives_count": 3,
    "tcp_user_timeout": _ANSWER_SECONDS * 1000,
}
_SILENT = f"the server did not answer within {_ANSWER_SECONDS} seconds. Check its host and port."
_MALFORMED = (
    "the URL is malformed. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any of "
    "@ / ? & % in the password percent-encoded, or set PGPASSWORD."
)
_CAUSES = {
    "timeout": _SILENT,
    "refused": "the connection was refused. Check the host and port, and that the server is up.",
    "resolve": "its host name is unknown. Check the URL.",
    "authentication": "the server did not accept the user and password.",
    "no password": "the server wants a password. Put it in the URL or in PGPASSWORD.",
    "does not exist": "the server has no such database or user. Create it, or check the URL.",
    "pg_hba": "the server's pg_hba.conf does not admit this client.",
    "ssl": "no TLS connection could be agreed. Check sslmode and the certificates.",
}
_OTHER_CAUSE = "cannot connect. Try the same URL with psql to see why."


class PostgresqlStore(SqlStore):
    title = "PostgreSQL"
    bytes_type = "BYTEA"

    def __init__(self, url: str) -> None:
        try:
            import psycopg
        except ImportError:
            raise self._error(
                "the driver is not installed. In a clone of Oloproof: pip install '.[postgres]'"
            ) from None
        self._driver = psycopg
        try:
            given = psycopg.conninfo.conninfo_to_dict(f"postgresql://{url.partition('://')[2]}")
        except (psycopg.Error, ValueError):
            raise self._error(_MALFORMED) from None
        # A stray @ or / in the password shifts the rest of it into these.
        if "@" in f"{given.get('host')}{given.get('dbname')}" or any(
            character not in "0123456789," for character in str(given.get("port", ""))
        ):
            raise self._error(_MALFORMED)
        self._settings: dict[str, Any] = _SETTINGS | given

    @contextmanager
    def transaction(self, write: bool) -> Iterator[Execute]:
        with closing(self._begin()) as connection:

            def execute(query: str, parameters: Sequence[object]) -> list[Any]:
                cursor = connection.execute(query.replace("?", "%s"), parameters, binary=True)
                return cursor.fetchall() if cursor.description else []

            try:
                if write:
                    # Unlike a table's lock, this can be held before there are any tables.
                    execute("SELECT pg_advisory_xact_lock(?)", (_WRITERS_LOCK,))
                yield execute
                connection.commit()
            except self._driver.Error as error:
                cause = printable(error.diag.message_primary or "the connection was lost")
                raise self._error(
                    f"cannot use the store ({cause}). Check the server and this user's rights."
                ) from None

    def has_tables(self, execute: Execute) -> bool:
        query = "SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = current_schema()"
        return bool(execute(query, ("oloproof_format",)))

    def _begin(self) -> Connection[Any]:
        """The driver's own timeout is for each address, and omits DNS and the first statement."""
        begun: Future[Connection[Any]] = Future()

        def connect() -> None:
            try:
                connection = self._driver.connect(**self._settings, prepare_threshold=None)
                # A writer that waited its turn must see the tables that the last one made.
                connection.isolation_level = self._driver.IsolationLevel.READ_COMMITTED
                connection.execute(f"SET LOCAL lock_timeout = '{_LOCK_SECONDS}s'")
                begun.set_result(connection)
            except Exception as error:
                begun.set_exception(error)

        Thread(target=connect, daemon=True).start()
        try:
            return begun.result(_ANSWER_SECONDS)
        except TimeoutError:
            begun.add_done_callback(
                lambda late: None if late.exception() else late.result().close()
            )
            raise self._error(_SILENT) from None
        except (self._driver.Error, ValueError) as error:
            causes = (cause for sign, cause in _CAUSES.items() if sign in str(error).lower())
            raise self._error(next(causes, _OTHER_CAUSE)) from None

    def _error(self, problem: str) -> OloproofError:
        return OloproofError(f"{self.title}: {problem}")


@hookimpl
def oloproof_store(url: str) -> Store:
    return PostgresqlStore(url)
