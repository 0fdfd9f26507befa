"""Several files as one side, and the commands' groups, changes and stages."""

import json
import random
import shutil
from itertools import permutations
from pathlib import Path

import polars as pl
import pytest

import oloproof_core as core
from judges.support import Project, alternating, flipped, read_rows, verdict_rows, write_rows

LAX = {"require_validated_evaluators": False}
TRUTH = alternating(40)


def noisy(seed, **columns):
    return verdict_rows(flipped(TRUTH, random.Random(seed).sample(list(TRUTH), 5)), **columns)


def sides(baseline, candidate):
    given = [("--baseline", x) for x in baseline] + [("--candidate", x) for x in candidate]
    return ["scores", "import", *(word for pair in given for word in pair)]


@pytest.fixture
def project(oloproof):
    for seed, name in enumerate("abcd"):
        write_rows(f"{name}.csv", noisy(seed, tag_kind="x"))
    return Project(oloproof)


def test_files_give_the_figures_of_one_file_with_their_tries(project):
    rows = [row for seed in range(3) for row in noisy(seed, repeat=seed)]
    expected = core.compare(rows, "d.csv").metrics[0]
    reports = [core.compare(order, "d.csv") for order in permutations(["a.csv", "b.csv", "c.csv"])]
    assert len({report.model_dump_json() for report in reports}) == 1
    found = reports[0].metrics[0]
    assert (found.estimate, found.lower, found.upper) == pytest.approx(
        (expected.estimate, expected.lower, expected.upper)
    )
    mixed = [Path("a.csv"), pl.read_csv("b.csv"), noisy(2)]
    assert core.compare(mixed, "d.csv").runs[0].id == reports[0].runs[0].id


def test_a_pooled_run_is_the_same_from_the_store_and_from_a_scores_file(project):
    report = project.json(*sides(["a.csv", "b.csv"], ["c.csv", "d.csv"]))
    assert project.json(*sides(["b", "a"], ["c", "d.csv"])) == report
    assert project.json("scores", "compare", *(run["id"] for run in report["runs"])) == report
    core.write_scores(core.RunStore().get("a + b"), "pooled.csv")
    assert core.read_run("pooled.csv").id == report["runs"][0]["id"]


@pytest.mark.parametrize(
    ("rows", "phrase"),
    [
        (noisy(1)[1:], "same cases"),
        (noisy(1) + verdict_rows(TRUTH, "more"), "same criteria"),
        (noisy(1, judge="another"), "scored alike"),
        (noisy(1, rubric="hash_" + "1" * 16), "rubric"),
        (noisy(1, better="lower"), "opposite"),
        (noisy(1, cluster="two"), "another cluster"),
        (noisy(1, tag_kind="y"), "another 'kind'"),
    ],
)
def test_the_files_of_a_side_must_be_alike(folder, rows, phrase):
    first = noisy(0, rubric="hash_" + "0" * 16, cluster="one", tag_kind="x")
    for side in permutations([first, rows]):
        with pytest.raises(core.OloproofError, match=phrase):
            core.compare(list(side), noisy(2))


@pytest.mark.parametrize(
    "given",
    [
        (["a.csv", "./a.csv"], ["b.csv"]),
        (["a.csv", "b.csv"], ["b.csv", "c.csv"]),
        (["a", "a"], ["b.csv"]),
        (["a"], ["a"]),
    ],
)
def test_an_input_given_twice_is_refused(project, given):
    project.ok("scores", "import", "a.csv")
    result = project.oloproof(*sides(*given))
    assert (result.code, "twice" in result.err) == (2, True)


def test_a_copy_gets_a_note(project):
    shutil.copy("a.csv", "copy.csv")
    (note,) = core.compare(["copy.csv", "a.csv"], "b.csv").notes
    assert note.startswith("a.csv and copy.csv hold identical scores")


def test_a_row_that_one_file_lacks_is_a_missing_try(folder):
    good, other = dict.fromkeys(TRUTH, True), verdict_rows(TRUTH, "other")
    few = verdict_rows({"c000": True}) + other
    pooled = core.compare([verdict_rows(good) + other, few]).metric("ok")
    assert pooled.lower < 0.5 < core.compare(verdict_rows(good)).metric("ok").lower


def test_a_folder_that_has_gone_is_not_taken_for_the_run_stored_from_it(project):
    shutil.copy("b.csv", "results")
    project.ok(*sides(["a.csv"], ["results"]))
    Path("results").unlink()
    result = project.oloproof(*sides(["a.csv"], ["results"]))
    assert (result.code, "no such file or folder now" in result.err) == (2, True)


@pytest.mark.parametrize("edited", [False, True])
def test_labels_on_one_file_count_against_the_pooled_run(project, edited):
    good = dict.fromkeys(alternating(200), True)
    one, two = verdict_rows(good), verdict_rows(flipped(good, ["c001"]))
    project.add("one", one + verdict_rows(good, "since_removed") * edited)
    write_rows("one.csv", one)
    write_rows("two.csv", two)
    policy = project.policy(rules=[{"id": "r", "metric": "ok", "min": 0.9}], **LAX)
    assert core.compare(["one.csv", "two.csv"], policy=policy).gate.outcome == "ALLOW"
    project.own("one", flipped(good, list(good)[::2]))
    report = core.compare(["one.csv", "two.csv"], policy=policy, store=".oloproof")
    assert report.decisions[0].state == "MANUAL_REVIEW"
    assert project.oloproof("scores", "compare", report.runs[0].id, "--policy", policy).code == 4


def test_labels_on_a_pooled_run_outlast_another_file(project):
    good = dict.fromkeys(alternating(200), True)
    files = [write_rows(f"{n}.csv", verdict_rows(flipped(good, [f"c00{n}"]))) for n in range(3)]
    policy = {"rules": [{"id": "r", "metric": "ok", "min": 0.9}], **LAX}
    assert core.compare(files, policy=policy).gate.outcome == "ALLOW"
    core.compare(files[:2], names=["pool"], store=".oloproof")
    project.own("pool", flipped(good, list(good)[::2]))
    nested = [core.RunStore().get("pool"), files[2]]
    for side in (files, nested):
        assert core.compare(side, policy=policy).decisions[0].state == "MANUAL_REVIEW"


@pytest.mark.parametrize("file", ["out.csv", "out.jsonl", "out.json", "out.parquet"])
def test_changes_replace_only_changes(project, file):
    for _ in range(2):
        project.ok("scores", "import", "a.csv", "b.csv", "--changes", file)
    read = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "json": pl.read_json}
    written = read.get(file[4:], pl.read_parquet)(file)
    assert written.rows() == core.compare("a.csv", "b.csv").changes().rows()
    project.ok("scores", "convert", "a.csv", f"kept-{file}")
    before = Path(f"kept-{file}").read_bytes()
    assert project.oloproof("scores", "import", "c.csv", "--changes", f"kept-{file}").code == 2
    assert Path(f"kept-{file}").read_bytes() == before
    assert "c" not in [run.name for run in core.RunStore().list()]


def test_changes_hold_no_formula(project):
    write_rows("odd.csv", verdict_rows({"=1+1": True, "b": False}, tag_kind="@x"))
    project.ok("scores", "import", "odd.csv", "--changes", "out.csv")
    assert not [c for row in read_rows("out.csv") for c in row.values() if c.startswith(("=", "@"))]


def test_groups_from_files_and_from_the_store(project):
    for inputs in (("import", "a.csv", "b.csv"), ("compare", "a", "b")):
        (group,) = project.json("scores", *inputs, "--by", "kind")["metrics"][0]["groups"]
        assert (group["value"], group["paired"]) == ("x", 40)


def test_a_tag_is_found_as_its_column_spells_it(folder):
    report = core.compare(noisy(0, **{"tag_Prompt Type": "x"}), by="Prompt Type")
    assert [group.value for group in report.metrics[0].groups] == ["x"]


def test_a_loop_of_stages_stops_early(project):
    bad = dict.fromkeys(alternating(200), False)
    write_rows("base.csv", verdict_rows(bad))
    rules = [{"id": "r", "metric": "ok", "kind": "superiority"}]
    staged = ["--policy", project.policy(stages=[40, 100], rules=rules, **LAX), "--attempt", "abc"]
    ids = project.ok("scores", "next", "base.csv", *staged).out.splitlines()
    assert ids == core.next_cases("base.csv", policy="policy.yaml", attempt="abc")
    write_rows("new.csv", verdict_rows(dict.fromkeys(ids, True)))
    assert project.ok("scores", "next", "base.csv", "new.csv", *staged).out == ""
    report = json.loads(
        project.ok("scores", "import", "base.csv", "new.csv", *staged, "--json").out
    )
    assert (report["stage"]["cases"], report["stage"]["cases_saved"]) == (40, 160)
