"""A server that cannot be used is exit 2, with a cause and without the password."""

import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import psycopg
import pytest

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


def test_a_silent_server_is_given_up_on_whatever_the_url_says(folder, closed_port):
    closed_port.listen()
    url = f"postgresql://ci:{PASSWORD}@{address(closed_port)}/evals?connect_timeout=600"
    done = subprocess.run(
        [sys.executable, "-m", "oloproof_core", "runs", "list"],
        env=os.environ | {"OLOPROOF_STORE": url},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "did not answer within 6 seconds" in done.stderr
    assert PASSWORD not in done.stderr


@pytest.mark.parametrize("password", ["a@hunter2", "a/hunter2", "hunter2%zz", "hunter2/a?b"])
def test_a_password_that_is_not_percent_encoded(oloproof, monkeypatch, password):
    monkeypatch.setattr(psycopg, "connect", None)  # A piece of it must never be taken for a host.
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
    monkeypatch.setattr("oloproof_plugins.stores.postgresql._LOCK_SECONDS", 0.1)
    with PostgresqlStore(postgresql).transaction(write=True):
        result = oloproof("scores", "import", "before.csv", "--store", postgresql)
    assert_refused(result, "lock timeout")
