"""Teams' own files, shared logins, corrections and retirements."""

from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import oloproof_core as core
from judges.support import JUDGES, alternating, flipped, score_rows, verdict_rows, write_rows


@pytest.mark.parametrize("file", ["after.csv", "before.csv", "noted.csv"])
def test_a_runs_scores_are_refused_as_labels(project, file):
    rows = {}
    for name, verdicts in (("before", alternating()), ("after", flipped(alternating(), ["c001"]))):
        rows[name] = [{"case_id": c, "criterion": "ok", "passed": v} for c, v in verdicts.items()]
        project.add(name, rows[name])
    write_rows("noted.csv", [row | {"note": "fine"} for row in rows["after"]])
    result = project.oloproof("labels", "import", file, "--run", "after", "--by", "x")
    assert result.code == 2 and "scores" in result.err and not JUDGES.exists()


def test_an_unsigned_import_cannot_change_a_label(project, truth, monkeypatch):
    monkeypatch.setenv("LOGNAME", "shared")
    rows = project.export("run")

    def submit(people, *options):
        filled = [row | {"passed": people.get(row["case_id"])} for row in rows]
        return project.oloproof("labels", "import", write_rows("s.csv", filled), *options)

    first = rows[0]["case_id"]
    assert [submit(people).code for people in ({first: truth[first]}, truth, truth)] == [0, 0, 0]
    recorded, result = JUDGES.read_bytes(), submit(flipped(truth, [first]))
    assert result.code == 2 and "--by" in result.err and JUDGES.read_bytes() == recorded
    assert "1 earlier label" in submit(flipped(truth, [first]), "--by", "SHARED").out
    measured = project.validate()["measurement"]
    assert (measured["tied"], measured["agreement"]["estimate"]) == (0, pytest.approx(59 / 60))


def test_a_score_replaces_a_mistaken_fail_whole(project):
    scores = {case: int(case[1:]) / 200 for case in alternating()}
    project.add("run", score_rows(scores))
    sample = core.LabelSample("run", "ok", 60)
    for answer in sample.answers[:20]:
        sample.label(answer, by="labeller-1", passed=False)
    project.label("run", scores, column="score")
    measured = project.validate()["measurement"]
    assert (measured["pairs"], measured["concordance"]["estimate"]) == (30, 1)


@pytest.fixture
def pair(project):
    truth = alternating()
    scores = score_rows({case: float(good) for case, good in truth.items()})
    project.add("run", scores + verdict_rows(truth, "ok_passed"))
    project.label("run", truth, criterion="ok_passed")
    return truth


def test_a_lent_verdict_does_not_erase_a_score(project, pair):
    project.label("run", dict.fromkeys(pair, 0.9), column="score")
    project.label("run", flipped(pair, pair), criterion="ok_passed")
    assert project.decide("run", rule={"min": 0.5, "basis": "people"})["support"] == 60


@pytest.mark.parametrize(("named", "score_after"), [("ok_passed", "validated"), ("ok", "retired")])
def test_retiring_ends_all_that_one_validation_began(project, pair, named, score_after):
    assert project.validate("ok_passed")["also"]["validated"]
    assert "So is" in project.ok("evaluators", "retire", named, "--by", "x").out
    assert {project.standing(name)["status"] for name in ("ok", "ok_passed")} == {"retired"}
    assert project.validate("ok_passed")["validated"]
    assert project.standing("ok")["status"] == score_after


def test_retiring_leaves_a_score_that_was_validated_by_itself(project, pair):
    assert project.validate("ok")["validated"]
    project.ok("evaluators", "retire", "ok_passed", "--by", "x")
    assert project.standing("ok")["status"] == "validated"


def test_a_sheet_marks_only_the_numbers_that_a_spreadsheet_would_alter(project):
    project.add("run", dict.fromkeys(["977", "0", "007", "123456789012"], True))
    assert set(project.order("run")) == {"977", "0", "'007", "'123456789012"}


@pytest.mark.parametrize(
    "shape",
    [
        list,
        pl.DataFrame,
        pl.LazyFrame,
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows).convert_dtypes().set_index("Case ID"),
        lambda rows: pd.DataFrame(rows).astype({"Case ID": float}),
    ],
)
def test_a_data_frame_imports_as_its_file_does(project, shape):
    project.add("run", dict.fromkeys("123", True))
    said = {1: True, 2: False, 3: None}
    rows = [{"Case ID": case, "passed": one, "notes": ["a"]} for case, one in said.items()]
    assert core.import_labels(shape(rows), run="run", criterion="ok", by="labeller-1").added == 2
    assert project.own("run", said)["unchanged"] == 2


@pytest.mark.parametrize("labels", [None, 5, [1], [], [{"passed": 1}], {"case_id": ["c001"]}])
def test_other_objects_are_refused_plainly(truth, labels):
    with pytest.raises(core.OloproofError, match=r"^the labels: "):
        core.import_labels(labels, run="run", criterion="ok", by="x")
    assert not Path(JUDGES).exists()


@pytest.mark.parametrize(("criterion", "told"), [("toxic", True), ("helpful", False)])
def test_a_labeller_is_told_what_pass_means_for_a_bad_thing(project, criterion, told):
    project.add("run", verdict_rows(alternating(), criterion))
    options = ("--criterion", criterion, "--sample", 5, "--out", "sheet.csv")
    assert ("pass means" in project.ok("labels", "export", "run", *options).out) == told
