"""A name's history, and the figures in a listing."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from oloproof_core import OloproofError, RunStore, compare, read_run
from oloproof_core.store import runs as store_module


def scored(passed, name="nightly"):
    rows = [{"case_id": f"c{n}", "criterion": "ok", "passed": n < passed} for n in range(10)]
    return read_run(rows, name=name)


def means(store):
    return [round(10 * info.means["ok"]) for info in store.history("nightly")]


def set_clock(monkeypatch, days):
    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days)

    monkeypatch.setattr(store_module, "datetime", Clock)


def test_only_a_named_import_of_one_file_adds(store, oloproof, example):
    def imported(*arguments):
        assert oloproof("scores", "import", *arguments, "--store", store).code == 0

    for file in ("before.csv", "after.csv", "before.csv"):
        imported(file, "--name", "main")
    imported("after.csv", "before.csv", "--name", "main")
    imported("--baseline", "main@latest", "--candidate", "after.csv")
    before, after = read_run("before.csv").id, read_run("after.csv").id
    assert [info.id for info in RunStore(store).history("main")] == [before, after, before]
    assert RunStore(store).get("main@latest").id == before
    with pytest.raises(OloproofError, match="no history"):
        RunStore(store).get("after@latest")
    with pytest.raises(OloproofError, match="main@latest"):
        RunStore(store).get("main")


def test_the_order_holds_whatever_the_clocks_say(store, tmp_path, monkeypatch):
    runs = RunStore(store)
    for passed, day in enumerate([5, 400, 1, 1, 6]):
        set_clock(monkeypatch, day)
        compare(scored(passed), names=["nightly"], store=runs, judges=None)
    assert means(runs) == [0, 1, 2, 3, 4]
    for _ in range(2):
        runs.copy_to(tmp_path / "copy.db")
    assert means(RunStore(tmp_path / "copy.db")) == [0, 1, 2, 3, 4]
    runs.delete("nightly@latest")
    assert runs.get("nightly@latest").id == scored(3).id


def test_copying_an_older_history_in_does_not_move_the_latest(tmp_path, monkeypatch):
    old, shared = RunStore(tmp_path / "old.db"), RunStore(tmp_path / "shared.db")
    for day, runs in enumerate([old, old, old, shared]):
        set_clock(monkeypatch, day)
        runs.record(scored(day))
    old.copy_to(shared)
    assert means(shared) == [0, 1, 2, 3]


def test_a_listing_has_means_without_loading_and_filters_by_name(oloproof, monkeypatch):
    RunStore().save(scored(3, "nightly-1"), scored(7, "main"))
    monkeypatch.delattr(RunStore, "load")
    (found,) = json.loads(oloproof("runs", "list", "--name", "night*", "--json").out)
    assert found["means"] == {"ok": 0.3}
    assert oloproof("runs", "list", "--name", "main").out.endswith("ok 70.0%\n")
    assert "Did you mean 'main'?" in oloproof("runs", "list", "--name", "mian").out


def test_a_touch_lasts_travels_and_goes_with_its_run_and_changes_no_import(store, monkeypatch):
    run, stored = scored(3), RunStore(store)
    stored.save(run)
    imports = stored.imports()
    for days in (9, 2):
        set_clock(monkeypatch, days)
        stored.touch(run)
    stored.copy_to("copy")
    latest = {RunStore.reference(run): datetime(2026, 1, 10, tzinfo=UTC)}
    assert RunStore(store).touched() == RunStore("copy").touched() == latest
    assert stored.imports() == imports
    stored.delete(run.id)
    assert stored.touched() == {}


def test_runs_saved_together_are_listed_in_their_order(store):
    runs = [scored(passed) for passed in range(8)]
    RunStore(store).save(*runs)
    assert [info.id for info in RunStore(store).list()] == [run.id for run in runs]
