import json
from pathlib import Path

import pytest

from oloproof_core import (
    Entry,
    OloproofError,
    RunStore,
    compare,
    hashed_id,
    read_run,
    registry,
    write_scores,
)

STRICT, LOOSE = "The answer cites the zebra policy.", "The answer is about zebras. " * 40


def rows(rubric, passes=5, cases=10):
    return [
        {"case_id": f"c{n}", "criterion": "ok", "passed": n < passes, "rubric": rubric}
        for n in range(cases)
    ]


def backend(url):
    return registry.load("store", "sqlite").hooks.oloproof_store(url=url)


def test_a_rubric_is_no_part_of_the_id():
    assert len({read_run(rows(rubric)).id for rubric in (STRICT, LOOSE, None)}) == 1


def test_a_changed_rubric_is_refused_without_quoting_it():
    candidate = rows(STRICT, 9)
    candidate[3]["rubric"] = LOOSE
    with pytest.raises(OloproofError, match="Score the baseline again") as refused:
        compare(rows(STRICT), candidate[::-1], judges=None)
    assert str(refused.value).split("\n")[1:] == ["case 'c3' of 'ok' has another rubric."]


def test_new_cases_and_runs_without_hashes_still_compare():
    added = [*rows(hashed_id(STRICT), 9), rows(LOOSE, cases=11)[-1]]
    partly = [*rows(None, 9)[:5], *rows(STRICT, 9)[5:]]
    for candidate in (added, partly, rows(None, 9)):
        assert compare(rows(STRICT), candidate, judges=None).metrics[0].criterion == "ok"


@pytest.mark.parametrize("file", ["out.csv", "out.jsonl", "out.json", "out.parquet"])
def test_only_the_hash_is_converted(folder, file):
    write_scores(read_run(rows(LOOSE)), file)
    assert b"zebra" not in Path(file).read_bytes()
    assert read_run(file).rubrics.to_list() == [hashed_id(LOOSE.strip())] * 10


def test_each_import_keeps_its_own_rubrics_through_a_copy(folder):
    runs = [read_run(rows(text), name=f"n{i}") for i, text in enumerate((STRICT, None, LOOSE))]
    for run in runs * 2:
        RunStore("first").save(run)
    RunStore("first").copy_to("second")
    store = RunStore("second")
    assert (len(store.list()), len(store.imports())) == (1, 3)
    for run in runs:
        for reference in (run.name, store.reference(run)):
            assert store.get(reference).to_frame().equals(run.to_frame())
    assert store.get(runs[0].id).name == "n0"
    with pytest.raises(OloproofError, match="rubric"):
        compare(store.get("n0"), store.get("n2"), judges=None)
    store.delete("n1")
    assert backend("sqlite:///second").entries() == []


def test_runs_show_lists_imports_that_differ(oloproof):
    runs = [read_run(rows(text)) for text in (STRICT, LOOSE)]
    for run in runs:
        RunStore().save(run)
    out = oloproof("runs", "show", "run").out
    assert [out.count(RunStore.reference(run)) for run in runs] == [1, 2]


def test_a_lost_annex_is_damage(folder):
    RunStore("store").save(read_run(rows(STRICT)))
    raw = backend("sqlite:///store")
    raw.delete(min(entry.run_id for entry in raw.entries()))
    with pytest.raises(OloproofError, match="damaged"):
        RunStore("store").get("run")


def test_an_entry_with_unknown_keys_is_read(folder):
    RunStore("store").save(read_run(rows(None)))
    raw = backend("sqlite:///store")
    (entry,) = raw.entries()
    details = json.loads(entry.details) | {"name": "later", "colour": "red"}
    details["criteria"][0]["unit"] = "s"
    raw.save([(Entry(entry.run_id, "other", json.dumps(details)), b"")])
    assert RunStore("store").get("later").id == entry.run_id
