"""A disk that cannot be written is exit 2 with a remedy, and every file is left as it was."""

import random
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

from confined import UNPRIVILEGED, cap, linux, refusal
from judges.support import JUDGES, Project, alternating, flipped, verdict_rows, write_rows
from oloproof_core import OloproofError, RunStore

STORE = Path(".oloproof/store.sqlite")
RECORDING = ["labels import filled.csv --by x", "evaluators validate ok --by x"]


@pytest.fixture(autouse=True)
def labelled_run(oloproof):
    project, truth = Project(oloproof), alternating()
    project.add("run", truth)
    project.label("run", truth)
    write_rows("later.csv", verdict_rows(flipped(truth, ["c000"])))


@contextmanager
def nothing_changes():
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    yield
    assert files() == before


@contextmanager
def read_only(path):
    mode = path.stat().st_mode
    path.chmod(0o555)
    try:
        yield
    finally:
        path.chmod(mode)


@linux
@pytest.mark.parametrize(
    "line", [*RECORDING, "scores import later.csv", "scores convert later.csv out.csv"]
)
def test_a_disk_that_fills_during_the_write(line, oloproof):
    assert oloproof("scores", "convert", "run.csv", "out.csv").code == 0
    with nothing_changes():
        assert "disk" in refusal(line.split(), cap("FSIZE", 2000))


@linux
def test_a_store_begun_on_a_full_disk_works_once_there_is_room(oloproof):
    arguments = ["scores", "import", "run.csv", "--store", "new"]
    assert "disk" in refusal(arguments, cap("FSIZE", 0))
    assert oloproof(*arguments).code == 0
    assert Path("new/.gitignore").read_text() == "*\n"


@linux
@pytest.mark.parametrize(
    ("line", "path"),
    [
        *((line, path) for line in RECORDING for path in (Path(), JUDGES)),
        ("scores import later.csv", STORE.parent),
        ("scores import later.csv --store new", Path()),
    ],
    ids=str,
)
def test_a_read_only_folder_or_file(line, path):
    with nothing_changes(), read_only(path):
        assert "writable" in refusal(line.split(), UNPRIVILEGED)


@linux
def test_a_judges_file_out_of_reach_is_not_taken_for_an_empty_one():
    private = Path("private")
    private.mkdir()
    JUDGES.rename(private / JUDGES)
    private.chmod(0)
    try:
        arguments = ["scores", "import", "run.csv", "--judges", private / JUDGES]
        assert "Permission denied" in refusal(arguments, UNPRIVILEGED)
    finally:
        private.chmod(0o755)


@pytest.mark.parametrize("line", RECORDING)
def test_a_locked_judges_file(oloproof, monkeypatch, line):
    monkeypatch.setattr("oloproof_core.judges.file._LOCK_SECONDS", 0.05)
    with FileLock(f".oloproof/{JUDGES}.lock"), nothing_changes():
        result = oloproof(*line.split())
    assert result.code == 2 and "Try again" in result.err


@pytest.mark.parametrize(
    "statement", ["DELETE FROM oloproof_format", "UPDATE oloproof_format SET version = 'x'"]
)
def test_a_store_that_lost_its_version_is_damaged_and_not_newer(oloproof, statement):
    with closing(sqlite3.connect(STORE)) as database, database:
        database.execute(statement)
    with nothing_changes():
        result = oloproof("scores", "import", "later.csv")
    assert result.code == 2 and "damaged" in result.err


def test_a_store_with_a_changed_byte_gives_the_same_run_or_a_remedy():
    dice, whole, run = random.Random(1), STORE.read_bytes(), RunStore().get("run")
    used, refused = [at for at, byte in enumerate(whole) if byte], 0
    for _ in range(600):
        data = bytearray(whole)
        data[dice.choice(used)] ^= 1 << dice.randrange(8)
        STORE.write_bytes(data)
        try:
            found = RunStore().get(run.id)
            assert found.to_frame().equals(run.to_frame()) and found.criteria == run.criteria
            RunStore().copy_to("memory")
        except OloproofError as error:
            refused += 1
            assert any(remedy in str(error) for remedy in ("aside", "Upgrade", "adds one")), error
        assert STORE.read_bytes() == data
    assert refused
