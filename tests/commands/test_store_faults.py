"""A store that cannot be used is exit 2 with a remedy, and is left as it was."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from confined import UNPRIVILEGED, cap, linux, refusal
from oloproof_core import RunStore

STORE = Path(".oloproof/store.sqlite")
IMPORT = ("scores", "import", "after.csv")


@pytest.fixture(autouse=True)
def one_stored_run(oloproof, example):
    assert oloproof("scores", "import", "before.csv").code == 0


def change_store(statement):
    with closing(sqlite3.connect(STORE)) as database, database:
        database.execute(statement)


def assert_refused(run, remedy):
    before = STORE.read_bytes()
    assert remedy in run()
    assert STORE.read_bytes() == before


def in_this_process(oloproof, *arguments):
    result = oloproof(*arguments)
    assert result.code == 2
    return result.err


def test_a_newer_store(oloproof):
    change_store("UPDATE oloproof_format SET version = 2")
    for arguments in (IMPORT, ("runs", "list"), ("runs", "delete", "before")):
        assert_refused(lambda a=arguments: in_this_process(oloproof, *a), "Upgrade")


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 99, lambda data: data[:2000]])
def test_a_damaged_store(oloproof, damage):
    STORE.write_bytes(damage(STORE.read_bytes()))
    assert_refused(lambda: in_this_process(oloproof, *IMPORT), "Move it aside")


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE oloproof_runs SET data = substr(data, 1, 200)",
        "UPDATE oloproof_entries SET details = '{'",
    ],
)
def test_a_damaged_run_is_never_compared(oloproof, statement):
    change_store(statement)
    assert_refused(lambda: in_this_process(oloproof, "scores", "compare", "before"), "damaged")


def test_a_locked_store(oloproof, monkeypatch):
    monkeypatch.setattr("oloproof_plugins.stores.sqlite._LOCK_SECONDS", 0.05)
    with closing(sqlite3.connect(STORE, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert_refused(lambda: in_this_process(oloproof, *IMPORT), "locked")


@linux
def test_a_full_disk():
    assert_refused(lambda: refusal(IMPORT, cap("FSIZE", STORE.stat().st_size)), "disk")


@linux
def test_a_read_only_folder(example):
    for path in (STORE, STORE.parent):
        path.chmod(0o555)
    assert_refused(lambda: refusal(IMPORT, UNPRIVILEGED), "writable")
    STORE.parent.chmod(0o755)


KILLER = """
import os, random, signal, sys, time
import oloproof_core as core

# polars cannot be forked once it has run, so each child starts its own.
core.compare, core.RunStore
from oloproof_core.cli import main

def start(number):
    ready, signal_ready = os.pipe()
    if child := os.fork():
        os.read(ready, 1)
        return child
    save = core.RunStore.save
    core.RunStore.save = lambda *arguments: (os.write(signal_ready, b"."), save(*arguments))
    os._exit(main(["scores", "import", "after.csv", "third.csv", "--store", f"killed-{number}"]))

child, began = start("never"), time.perf_counter()
os.waitpid(child, 0)
span, dice = time.perf_counter() - began, random.Random(0)
for number in range(50):
    child = start(number)
    time.sleep(span * dice.random() ** 2)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
"""


@linux
def test_a_killed_import_leaves_the_old_store_or_the_new(example):
    (example / "third.csv").write_text((example / "after.csv").read_text().replace("q001", "q999"))
    stores = [f"killed-{number}" for number in ("never", *range(50))]
    for store in stores:
        shutil.copytree(STORE.parent, store)
    subprocess.run(
        [sys.executable, "-c", KILLER],
        check=True,
        stdout=subprocess.DEVNULL,
        env=os.environ,
        timeout=300,
    )
    states = set()
    for store in map(RunStore, stores):
        states.add(tuple(sorted(store.get(run.id).name for run in store.list())))
    assert states == {("before",), ("after", "before", "third")}
