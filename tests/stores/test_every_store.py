import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from oloproof_core import Entry, OloproofError, RunStore, read_run, registry
from oloproof_core.testing import check_store

WRITER = """
import sys
import oloproof_core as core
from oloproof_core.cli import main

save = core.RunStore.save

def save_with_the_others(*arguments):
    print("ready", flush=True)
    sys.stdin.read()
    save(*arguments)

core.RunStore.save = save_with_the_others
sys.exit(main(sys.argv[1:]))
"""


def opened(url):
    return registry.load("store", url.partition(":")[0]).hooks.oloproof_store(url=url)


def listed(oloproof, *options):
    return json.loads(oloproof("runs", "list", "--json", *options).out)


def test_it_conforms(store):
    check_store(store)


def test_the_memory_store_conforms():
    check_store("memory://", lasting=False)


def test_a_failed_save_keeps_nothing(store):
    with pytest.raises(OloproofError):
        opened(store).save([(Entry("a", "1", "{}"), b"a"), (Entry("b", "1", None), b"b")])
    assert (opened(store).entries(), opened(store).load("a")) == ([], None)


def test_eight_processes_import_into_a_new_store_at_once(store, example):
    files = [f"own{number}.csv" for number in range(8)]
    with ExitStack() as running:
        writers = []
        for number, file in enumerate(files):
            scores = (example / "after.csv").read_text().replace("q001", f"own{number}")
            (example / file).write_text(scores)
            arguments = ["scores", "import", "before.csv", file, "--store", store]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            writer = subprocess.Popen([sys.executable, "-c", WRITER, *arguments], **pipes)
            writers.append(running.enter_context(writer))
        running.callback(lambda: [writer.kill() for writer in writers])
        assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 8
        for writer in writers:
            writer.stdin.close()
        assert [writer.wait(120) for writer in writers] == [0] * 8
    runs = [read_run(file) for file in ("before.csv", *files)]
    assert sorted(entry.run_id for entry in opened(store).entries()) == sorted(r.id for r in runs)
    for run in runs:
        assert RunStore(store).get(run.name).to_frame().equals(run.to_frame())


def test_copies_keep_names_dates_and_results(oloproof, example, store):
    report = oloproof("scores", "import", "before.csv", "after.csv", "--json").out
    assert oloproof("runs", "copy", "after", "--to", store).out == "Copied 1 run.\n"
    assert [run["name"] for run in listed(oloproof, "--store", store)] == ["after"]
    oloproof("scores", "import", "before.csv", "--name", "it's 100% ? 評価")
    for _ in range(2):
        assert oloproof("runs", "copy", "--to", store).out == "Copied 2 runs.\n"
    assert oloproof("runs", "copy", "--store", store, "--to", "back.db").code == 0
    for copy in (store, "back.db"):
        runs = listed(oloproof, "--store", copy)
        assert sorted(runs, key=str) == sorted(listed(oloproof), key=str)
        again = oloproof("scores", "compare", "before", "after", "--json", "--store", copy)
        assert json.loads(again.out)["metrics"] == json.loads(report)["metrics"]
        assert store not in again.out


def test_a_copy_of_an_unknown_run_copies_nothing(oloproof, example, store):
    oloproof("scores", "import", "before.csv")
    assert oloproof("runs", "copy", "before", "absent", "--to", store).code == 2
    assert listed(oloproof, "--store", store) == []


def test_a_newer_format_is_neither_read_nor_written(oloproof, example, store):
    oloproof("scores", "import", "after.csv")
    oloproof("scores", "import", "before.csv", "--store", store)
    with opened(store).transaction(write=True) as execute:
        execute("UPDATE oloproof_format SET version = version + 1", ())
    for line in ("runs list --store", "scores import after.csv --store", "runs copy --to"):
        result = oloproof(*line.split(), store)
        assert result.code == 2
        assert "a newer version of Oloproof" in result.err
    with opened(store).transaction(write=False) as execute:
        assert execute("SELECT count(*) FROM oloproof_runs", ()) == [(1,)]
