"""The store finds what psql finds. Otherwise it is exit 2, with a cause and no password."""

import os
import select
import socket
import subprocess
import threading
import time
import uuid
from contextlib import suppress
from urllib.parse import quote, urlsplit

import psycopg
import pytest

from oloproof_plugins.stores import _postgresql_connection as connecting
from oloproof_plugins.stores.postgresql import PostgresqlStore

PASSWORD = "hunter2"


@pytest.fixture
def closed_port():
    """A loopback port that is ours, and refuses connections until it is told to listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


def address(port):
    return f"127.0.0.1:{port.getsockname()[1]}"


def assert_refused(result, cause):
    assert result.code == 2
    assert cause in result.err
    assert "hunter" not in result.out + result.err


@pytest.mark.parametrize("debug", ["", "1"])
@pytest.mark.parametrize(
    "line", ["runs list --store", "scores import before.csv --store", "runs copy --to"]
)
def test_a_closed_port(oloproof, example, closed_port, monkeypatch, line, debug):
    monkeypatch.setenv("OLOPROOF_DEBUG", debug)
    oloproof("scores", "import", "before.csv")
    url = f"postgres://ci:{PASSWORD}@{address(closed_port)}/evals"
    assert_refused(oloproof(*line.split(), url), "refused")


@pytest.mark.parametrize("password", ["a@hunter2", "a/hunter2", "hunter2%zz", "hunter2/a?b"])
def test_a_password_that_is_not_percent_encoded(oloproof, monkeypatch, password):
    # A piece of it must never be taken for a host.
    monkeypatch.setattr(connecting, "conninfo_attempts", None)
    result = oloproof("runs", "list", "--store", f"postgresql://ci:{password}@127.0.0.1/evals")
    assert_refused(result, "percent-encoded")


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ("postgersql://ci:", "Did you mean 'postgresql'"),
        ("postgresql+psycopg://ci:", "no store"),
        ("postgresql:/ci:", "not a URL"),
        (" postgresql://ci:", "not a URL"),
        ('"postgresql://ci:', "not a URL"),
        ("jdbc:postgresql://ci:", "not a URL"),
        ("user=ci password=", "not a URL"),
    ],
)
def test_a_mistyped_url_is_not_taken_for_a_path(oloproof, example, start, cause):
    before = set(example.iterdir())
    url = f"{start}{PASSWORD}@127.0.0.1/evals"
    assert_refused(oloproof("scores", "import", "before.csv", "--store", url), cause)
    assert set(example.iterdir()) == before


def test_a_wrong_password_or_database(oloproof, postgresql):
    url = urlsplit(postgresql)
    absent = url._replace(path="/absent").geturl()
    assert_refused(oloproof("runs", "list", "--store", absent), "no such database")
    stranger = f"{postgresql}&user=stranger&password={PASSWORD}"
    assert_refused(oloproof("runs", "list", "--store", stranger), "user and password")


def test_a_reader_needs_no_right_to_write(oloproof, example, postgresql):
    reader = f"{postgresql}%20-cdefault_transaction_read_only%3Don"
    assert "No runs yet" in oloproof("runs", "list", "--store", reader).out
    oloproof("scores", "import", "before.csv", "--store", postgresql)
    assert oloproof("scores", "compare", "before", "--store", reader).code == 0
    assert_refused(oloproof("scores", "import", "after.csv", "--store", reader), "read-only")


def test_a_writer_does_not_wait_for_ever(oloproof, example, postgresql, monkeypatch):
    monkeypatch.setattr(connecting, "_LOCK_SECONDS", 0.1)
    with PostgresqlStore(postgresql).transaction(write=True):
        result = oloproof("scores", "import", "before.csv", "--store", postgresql)
    assert_refused(result, "lock timeout")


def at(url, *addresses):
    """The same URL with other addresses. None stands for its own."""
    user, _, own = urlsplit(url).netloc.rpartition("@")
    hosts = ",".join(each or own for each in addresses)
    return urlsplit(url)._replace(netloc=f"{user}@{hosts}").geturl()


def with_options(url, options):
    return f"{url.partition('options=')[0]}options={quote(options)}"


def schema_of(url):
    return url.rpartition("%3D")[2]


@pytest.mark.parametrize(
    ("query", "variable", "seconds"),
    [("", "", 6), ("?connect_timeout=30", "9", 30), ("", "9", 9), ("?connect_timeout=0", "", 1e6)],
)
def test_whose_timeout_applies(oloproof, closed_port, monkeypatch, query, variable, seconds):
    def time_out(connect_timeout, **settings):
        assert connect_timeout == seconds
        assert "tcp_user_timeout" not in settings  # It would cut a slow handshake short.
        raise psycopg.errors.ConnectionTimeout("connection timeout expired")

    monkeypatch.setenv("PGCONNECT_TIMEOUT", variable)
    monkeypatch.setattr(connecting.Connection, "connect", time_out)
    result = oloproof("runs", "list", "--store", f"postgresql://{address(closed_port)}/e{query}")
    assert_refused(result, f"within {seconds:.0f} seconds")


def test_each_address_has_its_own_cause(oloproof, closed_port):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://ci:{PASSWORD}@{address(silent)},{address(closed_port)}/evals"
        result = oloproof("runs", "list", "--store", f"{url}?connect_timeout=2")
    assert_refused(result, "Address 1: the server did not answer within 2 seconds")
    assert_refused(result, "Address 2: the connection was refused")


def test_a_silent_first_host_gives_way_to_the_second(oloproof, postgresql, closed_port):
    closed_port.listen()
    url = f"{at(postgresql, address(closed_port), None)}&connect_timeout=2"
    assert "No runs yet" in oloproof("runs", "list", "--store", url).out


@pytest.mark.parametrize("order", [1, -1])
def test_a_wrong_password_beside_a_refused_address(oloproof, postgresql, closed_port, order):
    url = f"{at(postgresql, *[address(closed_port), None][::order])}&password={PASSWORD}"
    result = oloproof("runs", "list", "--store", url)
    assert_refused(result, "user and password")
    assert "refused" not in result.err


def test_a_schema_of_the_users_own_name_does_not_hide_the_store(oloproof, example, postgresql):
    oloproof("scores", "import", "before.csv", "--store", postgresql)
    url = with_options(postgresql, f'-c search_path="$user",\\ {schema_of(postgresql)}')
    user = f"user_{uuid.uuid4().hex}"
    url += f"&user={user}&password={PASSWORD}"
    with psycopg.connect(postgresql, autocommit=True) as owner:
        owner.execute(f"CREATE ROLE {user} LOGIN PASSWORD '{PASSWORD}' IN ROLE {owner.info.user}")
        try:
            owner.execute(f"CREATE SCHEMA AUTHORIZATION {user}")
            assert "before" in oloproof("runs", "list", "--store", url).out
            oloproof("scores", "import", "after.csv", "--store", url)
            assert owner.execute("SELECT count(*) FROM oloproof_runs").fetchone() == (2,)
        finally:
            owner.execute(f"DROP OWNED BY {user} CASCADE; DROP ROLE {user}")


@pytest.mark.parametrize("line", ["runs list", "scores import before.csv"])
def test_a_mistyped_search_path(oloproof, example, postgresql, line):
    assert_refused(oloproof(*line.split(), "--store", f"{postgresql}x"), "names no schema")


def test_the_users_own_lock_timeout_applies(postgresql):
    store = PostgresqlStore(f"{postgresql}%20-clock_timeout%3D2min")
    with store.transaction(write=False) as execute:
        assert execute("SHOW lock_timeout", ()) == [("2min",)]


@pytest.mark.parametrize("statement", [b"BEGIN", b"INSERT INTO oloproof_runs", b"COMMIT"])
def test_a_server_that_hangs(oloproof, example, postgresql, closed_port, monkeypatch, statement):
    def relay_until_the_statement():
        real = urlsplit(postgresql)
        with suppress(OSError):
            while True:
                client, _ = closed_port.accept()
                with client, socket.create_connection((real.hostname, real.port)) as server:
                    hung = False
                    while data := (end := select.select([client, server], [], [])[0][0]).recv(9999):
                        if not (hung := hung or statement in data):
                            (server if end is client else client).sendall(data)

    monkeypatch.setattr(connecting, "_LOCK_SECONDS", 1)
    monkeypatch.setattr(connecting.Connection, "lock_seconds", 1)
    monkeypatch.setattr(connecting, "_GRACE_SECONDS", 0)
    closed_port.listen()
    threading.Thread(target=relay_until_the_statement, daemon=True).start()
    url = f"{at(postgresql, address(closed_port))}&sslmode=disable"
    assert_refused(oloproof("scores", "import", "before.csv", "--store", url), "stopped answering")
    assert "No runs yet" in oloproof("runs", "list", "--store", postgresql).out


def test_a_slow_answer_that_keeps_coming_is_waited_for(postgresql, monkeypatch):
    monkeypatch.setattr(connecting, "_LOCK_SECONDS", 1)
    monkeypatch.setattr(connecting, "_GRACE_SECONDS", 0)
    with PostgresqlStore(postgresql).transaction(write=False) as execute:
        rows = execute("SELECT repeat('x', 20000), pg_sleep(0.1) FROM generate_series(1, 15)", ())
    assert len(rows) == 15


@pytest.fixture
def pgbouncer(postgresql, need_program, tmp_path, monkeypatch):
    """The same store through a pooler that lends its one session to each transaction in turn."""
    monkeypatch.setenv("PATH", "/usr/sbin", prepend=os.pathsep)
    program, real = need_program("pgbouncer"), urlsplit(postgresql)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "users").write_text(f'"{real.username}" "{real.password}"\n')
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\n{real.path[1:]} = host={real.hostname} port={real.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = scram-sha-256\nauth_file = {tmp_path / 'users'}\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
    )
    not_root = ["--user", "nobody"] if os.getuid() == 0 else []
    with subprocess.Popen([program, "--quiet", *not_root, tmp_path / "pgbouncer.ini"]) as pooler:
        try:
            while pooler.poll() is None:
                with suppress(ConnectionRefusedError):
                    socket.create_connection(("127.0.0.1", port)).close()
                    break
                time.sleep(0.02)
            yield at(postgresql, f"127.0.0.1:{port}")
        finally:
            pooler.kill()


def test_through_pgbouncer(oloproof, example, postgresql, pgbouncer, monkeypatch):
    assert oloproof("scores", "import", "before.csv", "--store", pgbouncer).code == 0
    assert "before" in oloproof("runs", "list", "--store", postgresql).out
    assert oloproof("scores", "compare", "before", "--store", pgbouncer).code == 0

    plain = pgbouncer.partition("options=")[0][:-1]
    with psycopg.connect(plain) as next_client:
        assert schema_of(postgresql) not in next_client.execute("SHOW search_path").fetchone()[0]
    monkeypatch.setenv("PGOPTIONS", f"--search-path={schema_of(postgresql)}")
    assert "before" in oloproof("runs", "list", "--store", plain).out


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("%20-cwork_mem%3D8MB", "Keep only search_path"),
        (f"&password={PASSWORD}", "user and password"),
        ("&dbname=absent", "no such database"),
    ],
)
def test_what_pgbouncer_refuses(oloproof, pgbouncer, ending, cause):
    assert_refused(oloproof("runs", "list", "--store", pgbouncer + ending), cause)


def test_a_service_file(oloproof, example, postgresql, closed_port, monkeypatch):
    oloproof("scores", "import", "before.csv", "--store", postgresql)
    real, silent = urlsplit(postgresql), closed_port.getsockname()[1]
    closed_port.listen()
    (example / "services").write_text(
        f"[silent]\nhost=127.0.0.1\nport={silent}\nconnect_timeout=2\n"
        f"[both]\nhost=127.0.0.1,{real.hostname}\nport={silent},{real.port}\nconnect_timeout=2\n"
        f"user={real.username}\npassword={real.password}\ndbname={real.path[1:]}\n"
        f"options=-csearch_path={schema_of(postgresql)}\n"
    )
    monkeypatch.setenv("PGSERVICEFILE", str(example / "services"))
    result = oloproof("runs", "list", "--store", "postgresql://?service=silent")
    assert_refused(result, "within 2 seconds")
    assert "before" in oloproof("runs", "list", "--store", "postgresql://?service=both").out
