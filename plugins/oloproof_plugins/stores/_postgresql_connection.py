"""Connects to PostgreSQL by libpq's rules, and gives up on a server that stops answering.

No message quotes the URL or a failed connection's own text: in a mistyped URL, a piece of the
password can pass for the host, the port or the database.
"""

import os
import re
from collections.abc import Generator
from selectors import DefaultSelector
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_attempts, conninfo_to_dict, make_conninfo

from oloproof_core import OloproofError

_T = TypeVar("_T")

_CONNECT_SECONDS = 6
_NO_LIMIT = 1_000_000  # In place of libpq's 0, which the driver takes for 130 seconds.
_LOCK_SECONDS = 30
_GRACE_SECONDS = 30
"""How much longer than its wait for a lock the server may stay silent."""

_SEARCH_PATH = re.compile(r"(?<!\S)(?:-c\s*|--)(?i:search[_-]path)=((?:\\.|\S)*)")
_MALFORMED = (
    "the URL is malformed. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any of "
    "@ / ? & % in the password percent-encoded, or set PGPASSWORD."
)
# After one of these answers from a server, libpq tries no further address.
_REJECTIONS = {
    "authentication failed": "the server did not accept the user and password.",
    "no password": "the server wants a password. Put it in the URL or in PGPASSWORD.",
    '(database|role) ".*" does not exist|no such database': (
        "the server has no such database or user. Create it, or check the URL."
    ),
    "pg_hba": "the server's pg_hba.conf does not admit this client.",
    "unsupported startup parameter": (
        "a connection pooler refused the options in the URL or PGOPTIONS. Keep only search_path, "
        "and set the others with ALTER ROLE."
    ),
}
_CAUSES = _REJECTIONS | {
    "timeout expired|timed out": (
        "the server did not answer within {seconds} seconds. "
        "Check its host and port, or raise connect_timeout."
    ),
    "connection refused": (
        "the connection was refused. Check the host and port, and that the server is up."
    ),
    "resolve|translate host": "its host name is unknown. Check the URL.",
    "session is|hot standby": "the server is not of the kind that target_session_attrs asks for.",
    "ssl|certificate": "no TLS connection could be agreed. Check sslmode and the certificates.",
    "": "cannot connect. Try the same URL with psql to see why.",
}


def failure(problem: str) -> OloproofError:
    """An error that names this kind of store."""
    return OloproofError(f"PostgreSQL: {problem}")


class Connection(psycopg.Connection[Any]):
    """Limits silence rather than total time, so a large run can still cross a slow network."""

    lock_seconds: float = _LOCK_SECONDS

    def wait(self, gen: Generator[Any, Any, _T], *args: Any, **kwargs: Any) -> _T:
        """The driver's steps yield the socket events that they need, and are sent what came."""
        limit = self.lock_seconds + _GRACE_SECONDS
        try:
            wanted = next(gen)
            with DefaultSelector() as selector:
                socket = selector.register(self.fileno(), wanted).fd
                while ready := selector.select(limit):
                    selector.modify(socket, gen.send(ready[0][1]))
        except StopIteration as done:
            result: _T = done.value
            return result
        raise failure(
            f"the server stopped answering for {limit:g} seconds. "
            "Check it, then try again: repeating a save is safe."
        )


def _with_defaults(given: dict[str, Any]) -> dict[str, str]:
    """The settings once libpq has added those of the service file and the environment."""
    # An invalid sslmode stops libpq after it has read them, and before it connects.
    unopened = psycopg.pq.PGconn.connect_start(make_conninfo(**given | {"sslmode": "-"}).encode())
    try:
        return {each.keyword.decode(): os.fsdecode(each.val) for each in unopened.info if each.val}
    finally:
        unopened.finish()


class Server:
    """The addresses and settings that a URL and the PG* variables give."""

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(f"postgresql://{url.partition('://')[2]}")
        except (psycopg.Error, ValueError):
            raise failure(_MALFORMED) from None
        # A stray @ or / in the password shifts the rest of it into these.
        if "@" in f"{given.get('host')}{given.get('dbname')}" or any(
            character not in "0123456789," for character in str(given.get("port", ""))
        ):
            raise failure(_MALFORMED)
        chosen = _with_defaults(given)
        try:
            seconds = int(chosen.get("connect_timeout") or _CONNECT_SECONDS)
        except ValueError:
            raise failure("connect_timeout must be a whole number of seconds.") from None
        self._seconds = max(seconds, 2) if seconds > 0 else _NO_LIMIT
        # The driver reads no service file, and must know the addresses to try them in turn.
        addresses = {key: chosen[key] for key in chosen.keys() & {"host", "hostaddr", "port"}}
        self._settings: dict[str, Any] = {
            "client_encoding": "utf8",
            **given,
            **addresses,
            "connect_timeout": self._seconds,
        }
        # PgBouncer refuses or ignores a search_path given on connecting, so `begin` sets it.
        options, self._search_path = chosen.get("options", ""), None
        if paths := _SEARCH_PATH.findall(options):
            self._search_path = re.sub(r"\\(.)", r"\1", paths[-1])
            self._settings["options"] = _SEARCH_PATH.sub("", options).strip()

    def connect(self) -> Connection:
        """A connection to the first address that answers. Each has the whole timeout."""
        try:
            attempts: list[Any] = conninfo_attempts(self._settings)
        except (psycopg.Error, ValueError) as error:
            raise failure(self._cause(error)) from None
        causes = []
        for attempt in attempts:
            try:
                return Connection.connect(**attempt, prepare_threshold=None)
            except (psycopg.Error, ValueError) as error:
                if (cause := self._cause(error)) in _REJECTIONS.values():
                    raise failure(cause) from None
                causes.append(cause)
        if len(set(causes)) == 1:
            raise failure(causes[0])
        each = (f"Address {number}: {cause}" for number, cause in enumerate(causes, 1))
        raise failure(" ".join(["no address could be used.", *each]))

    def begin(self, connection: Connection) -> None:
        """Start a transaction. Its settings end with it, since a pooler shares the session."""
        # A writer that waited its turn must see the tables that the last one made.
        connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        query = "SELECT setting::int FROM pg_settings WHERE name = 'lock_timeout'"
        ((milliseconds,),) = connection.execute(query)
        connection.lock_seconds = milliseconds / 1000 or _LOCK_SECONDS
        connection.execute(
            "SELECT set_config('lock_timeout', %s, true), "
            "set_config('search_path', coalesce(%s, current_setting('search_path')), true)",
            (f"{connection.lock_seconds * 1000:.0f}", self._search_path),
        )

    def _cause(self, error: Exception) -> str:
        cause = next(text for sign, text in _CAUSES.items() if re.search(sign, str(error), re.I))
        return cause.format(seconds=self._seconds)
