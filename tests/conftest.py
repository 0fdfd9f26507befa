import os
import shutil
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


@pytest.fixture(scope="session")
def need_program():
    """Finds a program. Without it a test is skipped, except where CI has promised everything."""

    def find(name):
        if path := shutil.which(name):
            return path
        missing = pytest.fail if os.environ.get("OLOPROOF_REQUIRE_SERVICES") else pytest.skip
        return missing(f"{name} is not installed")

    return find
