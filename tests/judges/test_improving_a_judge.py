"""A team's random sample, several labellers, disagreements, and judges side by side."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import oloproof_core as core
from judges.support import (
    JUDGES,
    alternating,
    flipped,
    read_rows,
    score_rows,
    verdict_rows,
    write_rows,
)

RANDOM = ("--criterion", "ok", "--random-sample")


def rows_of(labels, **columns):
    return [{"case_id": case, "passed": passed, **columns} for case, passed in labels.items()]


def some(truth, size=80):
    return dict(list(truth.items())[:size])


def test_an_attested_file_is_a_sample_and_reports_say_on_whose_word(project, truth):
    first = project.own("run", some(truth))
    assert first["outside_sample"] > 70
    result = project.submit(rows_of(some(truth)), "--run", "run", *RANDOM, by="importer")
    assert (result["added"], result["outside_sample"]) == (80, 0)
    measured = project.validate()["measurement"]
    assert (measured["labels"], measured["attested_by"]) == (80, ["importer"])
    assert "word of importer" in " ".join(project.ok("scores", "import", "run.csv").out.split())
    decision = project.decide("run", rule={"min": 0.5, "basis": "people"})
    assert (decision["support"], decision["missing"], decision["state"]) == (80, 0, "PASS")


def test_blanks_in_an_attested_file_count_even_once_deleted(project, truth):
    labels = some(truth) | dict.fromkeys(some(truth, 20))
    project.submit(rows_of(labels), "--run", "run", *RANDOM)
    project.submit(rows_of(labels)[20:], "--run", "run", *RANDOM)
    result = project.validate()
    assert (result["validated"], result["measurement"]["blank"]) == (False, 20)


def test_a_sheet_cannot_be_attested(project, truth):
    sheet = write_rows("s.csv", [row | {"passed": "pass"} for row in project.export("run")])
    result = project.oloproof("labels", "import", sheet, "--random-sample")
    assert result.code == 2 and "--random-sample" in result.err


def test_cases_that_a_candidate_dropped_stay_in_an_attested_comparison(project, truth):
    kept = dict(list(truth.items())[10:])
    project.add("after", kept)
    project.submit(rows_of(some(truth)), "--run", "run", *RANDOM)
    project.submit(rows_of(some(kept, 70)), "--run", "after", *RANDOM)
    decision = project.decide("run", "after", rule={"kind": "superiority", "basis": "people"})
    assert (decision["support"], decision["missing"]) == (70, 10)


@pytest.mark.parametrize("renamed", [False, True])
def test_each_judge_version_on_an_attested_sample_is_a_further_look(project, renamed):
    truth, looks = alternating(), []
    for version in "123":
        name = f"ok{version}" if renamed else "ok"
        project.add(f"v{version}", verdict_rows(truth, name, judge_version=version))
        options = ("--run", f"v{version}", "--criterion", name, "--random-sample")
        (evaluator,) = project.submit(rows_of(some(truth)), *options)["evaluators"]
        looks += [project.validate(evaluator)["measurement"]["look"] for _ in range(2)]
    assert looks == [1, 1, 2, 2, 3, 3]
    listed = project.json("evaluators", "list")
    assert sorted(judge["measurement"]["look"] for judge in listed) == [1, 2, 3]


def test_fresh_labels_and_other_criteria_start_at_the_first_look(project):
    truth = alternating()
    other = flipped(truth, list(truth)[::2])
    project.add("v1", verdict_rows(truth) + verdict_rows(other, "safe"))
    project.add("v2", verdict_rows(truth, judge_version="2"))
    for run, name, labels in (
        ("v1", "ok", rows_of(truth)[:80]),
        ("v1", "safe", rows_of(other)[:80]),
        ("v2", "ok", rows_of(truth)[80:]),
    ):
        done = project.submit(labels, "--run", run, "--criterion", name, "--random-sample")
        assert project.validate(done["evaluators"][0])["measurement"]["look"] == 1


def test_one_file_holds_several_labellers_and_a_tie_goes_to_its_earlier_row(project, truth):
    wrong = flipped(truth, ["c000", "c001"])
    first, second = rows_of(truth, labeller="One"), rows_of(wrong, labeller="two")
    rows = [first[0], second[1], *first[1:], second[0] | {"labeller": "TWO"}, *second[2:]]
    assert project.submit(rows, "--run", "run", "--criterion", "ok")["added"] == 400
    assert project.submit(rows, "--run", "run", "--criterion", "ok")["unchanged"] == 400
    result = project.validate()
    assert result["labellers"]["pairs"] == [
        {"first": "One", "second": "two", "cases": 200, "agreed": 198}
    ]
    measured = result["measurement"]
    assert (measured["tied"], measured["agreement"]["estimate"]) == (2, 199 / 200)
    by_chance = (133 * 132 + 67 * 68) / 200**2
    assert measured["kappa"] == pytest.approx((0.995 - by_chance) / (1 - by_chance))


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ({"labeller": ""}, "labeller is blank"),
        ({"labeller": "ONE"}, "one label from each"),
        ({"labeller": "Is this one right?"}, "reads as a sentence"),
    ],
)
def test_a_row_without_its_own_labeller_is_refused(project, truth, second, said):
    rows = [{"case_id": "c000", "passed": True, "labeller": "one"}]
    sheet = write_rows("l.csv", [*rows, {"case_id": "c000", "passed": False, **second}])
    result = project.oloproof("labels", "import", sheet, "--run", "run", "--criterion", "ok")
    assert result.code == 2 and "row 3" in result.err and said in result.err


def test_the_judges_side_is_listed_only_once_measured_and_changes_then_gain_nothing(project, truth):
    order = project.order("run", 60)
    project.label("run", flipped(truth, order[:15]))
    command = ("labels", "disagreements", "run", "--criterion", "ok")
    before = project.json(*command)
    assert (before["cases"], before["unmeasured"]) == ([], 60)
    assert not project.validate()["validated"]
    assert [one["case_id"] for one in project.json(*command, "--out", "t.csv")["cases"]] == order[
        :15
    ]
    sheet = read_rows("t.csv")
    assert list(sheet[0]) == ["case_id", "run_id", "criterion", "passed"]
    assert {row["passed"] for row in sheet} == {""}
    for by in ("labeller-2", "labeller-3"):
        project.submit([row | {"passed": truth[row["case_id"]]} for row in sheet], by=by)
    result = project.validate()
    assert (result["validated"], result["measurement"]["changed"]) == (False, 15)


def test_ties_are_settled_blind_before_the_judge_is_measured(project, truth):
    order = project.order("run", 60)
    project.label("run", flipped(truth, order[:15]))
    project.label("run", truth, by="labeller-2")
    listed = project.json("labels", "disagreements", "run", "--criterion", "ok", "--out", "t.csv")
    assert {(one["tied"], one["judge"]) for one in listed["cases"]} == {(True, None)}
    settled = [row | {"passed": truth[row["case_id"]]} for row in read_rows("t.csv")]
    project.submit(settled, by="labeller-3")
    measured = project.validate()["measurement"]
    assert (measured["labels"], measured["tied"], measured["agreement"]["estimate"]) == (60, 0, 1)


def test_a_score_judge_differs_where_it_ranks_against_people(project):
    truth = alternating()
    scores = {case: 0.8 if good else 0.2 for case, good in truth.items()}
    project.add("run", score_rows(scores | {"c000": 0.9, "c001": 0.1}))
    project.own("run", truth)
    project.validate()
    found = core.label_disagreements("run", "ok")
    assert {one.case_id for one in found.cases} == {"c000", "c001"}


@pytest.mark.parametrize(
    ("rows", "metric"), [(verdict_rows, "agreement"), (score_rows, "concordance")]
)
def test_judges_are_ranked_and_nothing_is_recorded(project, rows, metric):
    truth = alternating()
    for name, wrong in (("poor", 80), ("sound", 4)):
        values = {case: int(v) for case, v in flipped(truth, list(truth)[:wrong]).items()}
        write_rows(f"{name}.csv", rows(values, judge=name))
    labels = write_rows("people.csv", rows_of(truth))
    command = ("evaluators", "compare", "poor.csv", "sound.csv", "--labels", labels)
    ranking = project.json(*command, "--criterion", "ok")
    assert ranking["metric"] == metric
    assert [(one["name"], one["could_be_best"]) for one in ranking["systems"]] == [
        ("sound", True),
        ("poor", False),
    ]
    assert "trust the judge" not in project.ok(*command, "--criterion", "ok").out
    assert not JUDGES.exists()


def test_labellers_share_a_sample_out(project, truth):
    sample = core.LabelSample("run", "ok", 60)
    for _ in range(20):
        offered = {by: sample.progress(by).pending[0] for by in ("one", "two")}
        for by, answer in offered.items():
            sample.label(answer, by=by, passed=by == "one")
    one, two = sample.progress("ONE"), sample.progress("two")
    assert len(one.pending) <= 22 and set(one.pending) == set(two.pending)
    assert {label.passed for label in two.own.values()} == {False} and len(two.own) == 20
    assert set(one.second_opinions) == two.own.keys() - one.own.keys()
    assert set(sample.progress("three").ties) == two.own.keys() & one.own.keys() != set()
    assert one.larger is None
    assert core.LabelSample("run", "ok", 10).progress("one").larger == (60, len(one.pending))
    assert project.standing()["unlabelled"] == len(one.pending)


def test_many_labels_take_one_line_and_read_back_alike(project):
    truth = alternating(1500)
    project.add("run", flipped(truth, list(truth)[:30]))
    project.own("run", truth)
    events = [json.loads(line)["event"] for line in JUDGES.read_text().splitlines()]
    assert events == ["evaluator", "labels", "sample"]
    assert project.validate()["measurement"]["agreement"]["estimate"] == 0.98
    assert project.own("run", flipped(truth, ["c000"]))["added"] == 1


@pytest.mark.parametrize("format_", ["xlsx", "parquet", "jsonl"])
def test_a_label_file_may_be_any_table(project, format_):
    project.add("run", dict.fromkeys("123", True))
    frame = pd.DataFrame({"Case ID": [1, 2, 3], "Labeller": "one", "passed": [True, False, None]})
    if format_ == "xlsx":
        pl.DataFrame(frame.to_dict("records")).write_excel("l.xlsx")
    elif format_ == "parquet":
        pl.DataFrame(frame.to_dict("records")).write_parquet("l.parquet")
    else:
        frame.to_json("l.jsonl", orient="records", lines=True)
    project.ok("labels", "import", f"l.{format_}", "--run", "run", "--criterion", "ok")
    rows = rows_of({1: True, 2: False}, labeller="ONE")
    assert project.submit(rows, "--run", "run", "--criterion", "ok")["unchanged"] == 2


def test_amounts_are_not_labelled_or_listed(project):
    scale = {"criterion": "cost", "score_min": 0, "score_max": np.inf}
    project.add("run", [{"case_id": f"c{n}", "score": n, **scale} for n in range(9)])
    assert project.json("evaluators", "list") == []
    with pytest.raises(core.OloproofError, match="'cost' is an amount"):
        core.LabelSample("run", "cost", 5)
    with pytest.raises(core.OloproofError, match="'cost' is an amount"):
        core.import_labels([{"case_id": "c1", "score": 1}], run="run", criterion="cost", by="x")
