"""Labels that are at hand hold a release, whichever way they came to be in the file."""

import json
import shutil
from pathlib import Path

import pytest

import oloproof_core as core
from judges.support import JUDGES, alternating, flipped, score_rows, verdict_rows, write_rows
from oloproof_core.gate import people as gate_people

GAIN = {"kind": "superiority"}
PEOPLE = {"basis": "people"}
CONTRADICTED = ("MANUAL_REVIEW", "people_contradict_judge")
BIASED = ("MANUAL_REVIEW", "judge_bias_could_change_outcome")
UNRELATED = verdict_rows({"c000": True}, "unrelated")


def outcome(project, *runs, rule, **settings):
    decision = project.decide(*runs, rule=rule, **settings)
    return decision["state"], decision["reason"]


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize("gaps", [[4], range(4, 100), range(100)], ids=["one", "many", "no sample"])
def test_every_failure_that_people_found_is_counted(project, gaps, better):
    good = dict.fromkeys(alternating(), better == "higher")
    project.add("run", verdict_rows(good, better=better))
    order = project.order("run")
    people = flipped(good, order[-20:])
    project.own("run", {case: people[case] for n, case in enumerate(order) if n not in gaps})
    decision = project.decide("run", rule={"max_failures": 10, **PEOPLE})
    assert decision["state"] == "FAIL" and "20 cases failed" in decision["explanation"]
    sliced = project.decide(
        "run", rule={"max_failures": 0, "cases": f"{order[-1]}|{order[0]}", **PEOPLE}
    )
    assert "1 case failed" in sliced["explanation"]


@pytest.fixture
def misled(project):
    """The judge sees 20 of 400 cases gain. People see 40 lose."""
    truth = alternating(400)
    project.add("before", truth)
    order = project.order("before", 400)[::-1]
    gained, lost = [c for c in order if not truth[c]][:20], [c for c in order if truth[c]][:40]
    project.add("after", flipped(truth, gained))
    project.own("before", truth)
    assert project.validate()["validated"]
    assert outcome(project, "before", "after", rule=GAIN)[0] == "PASS"
    return truth, flipped(truth, gained), flipped(truth, lost)


@pytest.mark.parametrize("gap", [None, 4, 70])
def test_a_judge_that_validates_cannot_overrule_people(project, misled, gap):
    order = project.order("after", 400)
    project.own("after", {c: misled[2][c] for n, c in enumerate(order) if n != gap})
    assert project.standing()["status"] == "validated"
    assert outcome(project, "before", "after", rule=GAIN) == CONTRADICTED
    assert (
        project.oloproof("scores", "compare", "before", "after", "--policy", "policy.yaml").code
        == 4
    )


@pytest.mark.parametrize("changed", [["after"], ["before"], ["before", "after"]])
def test_an_unrelated_criterion_lifts_no_review(project, misled, changed):
    project.own("after", misled[2])
    for name, verdicts in (("before", misled[0]), ("after", misled[1])):
        write_rows(f"{name}-2.csv", verdict_rows(verdicts) + UNRELATED * (name in changed))
    shutil.rmtree(".oloproof")
    assert outcome(project, "before-2", "after-2", rule=GAIN) == CONTRADICTED


def test_labels_on_a_twin_count_only_against(project, truth):
    project.add("twin", verdict_rows(truth) + UNRELATED)
    project.own("twin", truth)
    assert outcome(project, "run", rule={"min": 0.1, **PEOPLE})[0] == "INSUFFICIENT_EVIDENCE"
    project.own("run", dict.fromkeys(project.order("run", 60), True))
    assert outcome(project, "run", rule={"min": 0.9})[0] != "PASS"
    counted = project.decide("run", rule={"max_failures": 5, **PEOPLE})
    assert counted["state"] == "FAIL" and "another run" in counted["explanation"]
    # The twin may be the system from before a fix, so the run's own labels stand.
    project.own("run", dict.fromkeys(truth, True))
    for rule in ({"min": 0.9}, {"max_failures": 0}):
        assert outcome(project, "run", rule=rule | PEOPLE)[0] == "PASS"


def test_a_twin_is_recognised_in_a_format_1_file(project, example):
    shutil.copy(Path(__file__).parent / "files" / "version-1.jsonl", JUDGES)
    rows = core.read_run("before.csv").to_frame().to_dicts() + UNRELATED
    rule = {"id": "none", "metric": "faithfulness_passed", "max_failures": 0, **PEOPLE}
    assert core.compare(rows, policy={"rules": [rule]}).decisions[0].state == "FAIL"


def test_the_sampled_labels_alone_can_hold_a_pass(project):
    """Too few cases are labelled to move the whole, and they are verdicts on a score."""
    truth = alternating(1000)
    project.add("before", score_rows({c: 0.2 + 0.5 * good for c, good in truth.items()}))
    order = project.order("before", 100)
    worse = flipped(truth, [case for case in order if truth[case]][:15])
    project.add("after", score_rows({c: 0.3 + 0.5 * good for c, good in worse.items()}))
    project.label("before", truth, size=100)
    assert project.validate()["validated"]
    assert outcome(project, "before", "after", rule=GAIN)[0] == "PASS"
    project.label("after", worse, size=100)
    assert outcome(project, "before", "after", rule=GAIN) == CONTRADICTED


@pytest.mark.parametrize("way", ["own", "label"])
def test_two_names_for_one_run_keep_their_own_labels(project, way):
    passes = dict.fromkeys(alternating(), True)
    for name, people in (("before", passes), ("after", alternating())):
        project.add(name, passes)
        imported = getattr(project, way)(name, people)
    assert "Both are kept" in imported["notes"][0]
    for rule in (GAIN, {"kind": "non_inferiority", "margin": 0.1}):
        identical = ("INSUFFICIENT_EVIDENCE", "runs_identical")
        assert outcome(project, "before", "after", rule=rule | PEOPLE) == identical
    getattr(project, way)("before", passes)
    assert outcome(project, "after", rule={"max_failures": 5, **PEOPLE})[0] == "FAIL"
    assert outcome(project, "after", rule={"min": 0.8, **PEOPLE})[0] != "PASS"


@pytest.mark.parametrize("gap", [60, 299])
@pytest.mark.parametrize("way", ["sheet", "own file"])
def test_one_blank_does_not_save_a_judge(project, way, gap):
    truth = alternating(400)
    project.add("run", truth)
    project.label("run", truth)
    assert project.validate()["validated"]
    order = project.order("run", 300)
    people = flipped(truth, order[60:210])
    given = {case: people[case] for case in order if case != order[gap]}
    project.label("run", given, size=300) if way == "sheet" else project.own("run", given)
    assert project.standing()["status"] == "withdrawn"
    result = project.validate()
    assert not (result["validated"] or result["still_trusted"])


@pytest.mark.parametrize("better", ["higher", "lower", "unstated"])
def test_a_judge_must_catch_half_of_the_failures(project, better):
    good = better == "higher"
    judged = {f"c{n:03}": good == (n >= 5) for n in range(200)}
    stated = {} if better == "unstated" else {"better": better}
    project.add("run", verdict_rows(judged, "toxic", **stated))
    project.own("run", {f"c{n:03}": good == (n >= 30) for n in range(200)}, criterion="toxic")
    result = project.validate("toxic")
    measured = result["measurement"]
    assert (measured["agreement"]["estimate"], result["validated"]) == (0.875, False)
    assert (measured["failures_caught"], measured["failures"]) == (5, 30)
    assert project.validate("toxic", minimum_failures_caught=0.15)["validated"]
    assert project.standing("toxic")["status"] == "below_policy_bar"


def test_a_dull_judge_cannot_hide_a_loss_inside_a_margin(project):
    before = {f"c{n:04}": n >= 150 for n in range(1000)}
    project.add("before", before)
    project.add("after", {f"c{n:04}": n >= 220 for n in range(1000)})
    project.own("before", {f"c{n:04}": n >= 250 for n in range(1000)})
    assert project.validate()["measurement"]["sharpness"]["estimate"] == pytest.approx(0.6)
    rule = {"kind": "non_inferiority", "margin": 0.1}
    held = project.decide("before", "after", rule=rule)
    assert (held["state"], held["reason"]) == BIASED and held["lower"] > -0.1
    least = -held["lower"] / 0.6
    assert outcome(project, "before", "after", rule=rule | {"margin": least - 0.001}) == BIASED
    passed = project.decide("before", "after", rule=rule | {"margin": least + 0.001})
    assert passed["state"] == "PASS" and "could hide" in passed["explanation"]


def test_a_judge_below_the_bar_cannot_hide_a_failure(project, validated):
    strict = {"minimum_evaluator_agreement": 0.99, "block_on": ["FAIL"]}
    decision = project.decide("run", rule={"min": 0.9}, **strict)
    assert (decision["reason"], decision["blocks"]) == ("evaluator_below_policy_bar", True)


@pytest.mark.parametrize("rule", [{"max": 0.75}, {"max_failures": 140}])
def test_bias_is_taken_off_where_lower_is_better(project, rule):
    truth = alternating()
    project.add("run", verdict_rows(truth, better="lower"))
    assert outcome(project, "run", rule=rule, require_validated_evaluators=False)[0] == "PASS"
    project.label("run", flipped(truth, [c for c in project.order("run", 60) if not truth[c]][:4]))
    assert project.validate()["validated"]
    assert outcome(project, "run", rule=rule) == BIASED


@pytest.mark.parametrize(("shift", "rule"), [(-0.2, {"min": 0.45}), (0.2, {"max": 0.65})])
def test_a_score_judges_bias_is_taken_off(project, shift, rule):
    judged = {case: 0.4 + 0.3 * int(case[1:]) / 400 for case in alternating(400)}
    project.add("run", score_rows(judged))
    assert outcome(project, "run", rule=rule, require_validated_evaluators=False)[0] == "PASS"
    project.label("run", {case: score + shift for case, score in judged.items()}, column="score")
    assert project.validate()["validated"]
    assert outcome(project, "run", rule=rule) == BIASED


@pytest.mark.parametrize("judge_said", [True, False])
def test_the_bias_bar_holds_on_both_sides(project, truth, judge_said):
    project.own("run", flipped(truth, [case for case in truth if truth[case] == judge_said][:20]))
    assert not project.validate(maximum_evaluator_bias=0.1)["validated"]
    assert project.validate(maximum_evaluator_bias=0.2)["validated"]


def test_rules_share_one_measurement_of_the_judge(project, validated, monkeypatch):
    calls, measure = [], gate_people.measure
    monkeypatch.setattr(gate_people, "measure", lambda *given: calls.append(1) or measure(*given))
    counts = []
    for number in (1, 30):
        rules = [{"id": f"r{n}", "metric": "ok", "min": (n + 1) / 100} for n in range(number)]
        assert core.compare("run.csv", policy={"rules": rules}).gate.exit_code == 0
        counts.append(len(calls))
    assert counts[1] == 2 * counts[0] > 0


def test_text_in_a_label_file_reaches_neither_the_judges_file_nor_a_message(project):
    questions = [f"Why was the patient in bed {n} given it{'?' * 600 * n}" for n in range(2)]
    scores = write_rows("run.csv", verdict_rows(dict.fromkeys(questions, True)))
    project.ok("scores", "import", scores, "--free-text", "hash")
    assert project.own("run", dict.fromkeys(questions, False))["added"] == 2
    run_id = json.loads(JUDGES.read_text().splitlines()[1])["run"]
    row = {"case_id": questions[0], "run_id": run_id, "run_name": questions[0], "passed": 1}
    assert project.submit([row], "--criterion", "ok")["added"] == 1
    unknown = write_rows("own.csv", [row | {"case_id": "Is the patient well?"}])
    refused = project.oloproof("labels", "import", unknown, "--criterion", "ok", "--by", "x")
    assert refused.code == 2 and "patient" not in refused.err + JUDGES.read_text()
