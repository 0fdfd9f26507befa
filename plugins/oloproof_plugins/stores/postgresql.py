"""A store on a PostgreSQL server, which a team's CI jobs can share."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from oloproof_core import OloproofError, Store, hookimpl, printable
from oloproof_plugins.stores._sql import Execute, SqlStore

_WRITERS_LOCK = int.from_bytes(b"oloproof")


class PostgresqlStore(SqlStore):
    """Connects anew for each transaction."""

    title = "PostgreSQL"
    bytes_type = "BYTEA"

    def __init__(self, url: str) -> None:
        try:
            import psycopg
        except ImportError:
            raise self._error(
                "the driver is not installed. In a clone of Oloproof: pip install '.[postgres]'"
            ) from None
        from oloproof_plugins.stores._postgresql_connection import Server

        self._driver, self._server = psycopg, Server(url)

    @contextmanager
    def transaction(self, write: bool) -> Iterator[Execute]:
        with closing(self._server.connect()) as connection:

            def execute(query: str, parameters: Sequence[object]) -> list[Any]:
                cursor = connection.execute(query.replace("?", "%s"), parameters, binary=True)
                return cursor.fetchall() if cursor.description else []

            try:
                self._server.begin(connection)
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
        """Looks along the whole search path, as a query does."""
        if execute("SELECT 1 WHERE current_schema() IS NULL", ()):
            raise self._error(
                "search_path names no schema that exists and that this user may use. "
                "Check its spelling, create the schema, or grant USAGE on it."
            )
        query = (
            "SELECT 1 FROM pg_tables "
            "WHERE tablename = ? AND schemaname = ANY(current_schemas(false))"
        )
        return bool(execute(query, ("oloproof_format",)))

    def _error(self, problem: str) -> OloproofError:
        return OloproofError(f"{self.title}: {problem}")


@hookimpl
def oloproof_store(url: str) -> Store:
    """The store at a `postgresql://` or `postgres://` URL."""
    return PostgresqlStore(url)
