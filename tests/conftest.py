import os
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from oloproof_core.cli import main


@dataclass
class Result:
    code: int
    out: str
    err: str


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory, with no store named by the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OLOPROOF_STORE", raising=False)
    return tmp_path


@pytest.fixture
def oloproof(folder, capsys):
    """Runs a command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return run


@pytest.fixture
def example(folder, oloproof):
    """The working directory, holding the example."""
    assert oloproof("init", "--example", "second-opinion", ".").code == 0
    return folder


@pytest.fixture
def real_data():
    if not os.environ.get("OLOPROOF_TEST_DATA"):
        pytest.skip("OLOPROOF_TEST_DATA does not name a folder of public results")
    return Path(os.environ["OLOPROOF_TEST_DATA"])


def unavailable(reason):
    """Skips the test, except where CI has promised everything."""
    (pytest.fail if os.environ.get("OLOPROOF_REQUIRE_SERVICES") else pytest.skip)(reason)


@pytest.fixture
def postgresql():
    """The URL of an empty schema on a real server."""
    server = os.environ.get("OLOPROOF_TEST_POSTGRES")
    if not server:
        unavailable("OLOPROOF_TEST_POSTGRES names no server; `source .ci/postgres` starts one")
    import psycopg

    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        yield f"{server}{'&' if '?' in server else '?'}options=-csearch_path%3D{schema}"
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture(scope="session")
def need_program():
    """Finds a program."""

    def find(name):
        if path := shutil.which(name):
            return path
        return unavailable(f"{name} is not installed")

    return find
