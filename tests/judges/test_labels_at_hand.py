"""Labels that are no sample of both runs, or that were given on something close to the run."""

import io
import sys
from pathlib import Path

import pytest

import oloproof_core as core
from judges.support import score_rows, verdict_rows

CASES = [f"c{n:03}" for n in range(400)]
GAIN = {"kind": "superiority"}
PEOPLE = {"basis": "people"}
CONTRADICTED, BIASED = "people_contradict_judge", "judge_bias_could_change_outcome"
pytestmark = pytest.mark.usefixtures("folder")


def failing(first):
    return {case: n >= first for n, case in enumerate(CASES)}


def label(run, said, criterion="ok", column="passed"):
    rows = [{"case_id": case, column: one} for case, one in said.items()]
    return core.import_labels(rows, run=run, criterion=criterion, by="simulation").evaluators[0]


def trust(run, said, criterion="ok", column="passed"):
    head = core.LabelSample(run, criterion, 100).case_ids
    evaluator = label(run, {case: said[case] for case in head}, criterion, column)
    assert core.validate_evaluator(evaluator, by="simulation").validated


def outcome(*runs, rule):
    policy = {"rules": [{"id": "rule", "metric": "ok", **rule}]}
    decision = core.compare(*runs, policy=policy).decisions[0]
    return "PASS" if decision.state == "PASS" else decision.reason


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize(
    ("said", "expected"),
    [(failing(300), CONTRADICTED), (failing(80), "PASS"), (None, "PASS")],
    ids=["adverse", "agreeing", "a few failures"],
)
def test_labels_on_the_candidate_alone(said, expected, better):
    def turned(verdicts):
        return {case: good == (better == "higher") for case, good in verdicts.items()}

    runs = [core.read_run(verdict_rows(turned(failing(n)), better=better)) for n in (100, 80)]
    trust(runs[0], turned(failing(100)))
    outside = core.LabelSample(runs[1], "ok", 400).case_ids[200:]
    found = dict.fromkeys([case for case in outside if case > "c100"][:3], False)
    label(runs[1], turned({case: said[case] for case in outside} if said else found))
    for rule in (GAIN, {"kind": "no_regression"}):
        assert outcome(*runs, rule=rule) == expected


def test_misses_that_the_judge_also_makes_on_the_baseline_hold_nothing():
    runs = [core.read_run(verdict_rows(failing(n))) for n in (100, 80)]
    trust(runs[0], failing(140))
    outside = core.LabelSample(runs[1], "ok", 400).case_ids[100:]
    label(runs[1], {case: False for case in outside if "c100" <= case < "c140"})
    assert outcome(*runs, rule=GAIN) == "PASS"


@pytest.mark.parametrize("versions", [("2", "2.0"), ("2.0", "2")])
def test_labels_count_under_either_spelling_of_a_version(versions):
    before, after = (
        core.read_run(verdict_rows(failing(n), judge_version=version))
        for n, version in zip((100, 80), versions, strict=True)
    )
    trust(before, failing(100))
    assert outcome(before, after, rule=GAIN) == "PASS"
    label(after, failing(250))
    assert outcome(before, after, rule=GAIN) == CONTRADICTED


def test_verdicts_on_a_score_count_against_its_verdict():
    scores = {case: 0.1 + 0.8 * good for case, good in failing(80).items()}
    run = core.read_run(score_rows(scores) + verdict_rows(failing(80), "ok_passed"))
    trust(run, failing(80), "ok_passed")
    rule = {"metric": "ok_passed", "min": 0.7}
    assert outcome(run, rule=rule) == "PASS"
    label(run, dict.fromkeys(core.LabelSample(run, "ok", 400).case_ids[200:], False))
    assert outcome(run, rule=rule) == CONTRADICTED


@pytest.mark.parametrize("failures", [0, 20])
def test_labels_under_another_name_pass_only_a_run_that_its_scores_identify(failures):
    old, new = (core.read_run(verdict_rows(failing(failures)), name=n) for n in ("old", "new"))
    label(old, failing(failures))
    rule = {"min": 0.9, **PEOPLE}
    assert (outcome(new, rule=rule) == "PASS") == bool(failures)
    assert len(core.LabelSample(new, "ok", 60).pending()) == (0 if failures else 60)
    label(new, failing(failures))
    assert outcome(new, rule=rule) == "PASS"


@pytest.mark.parametrize(("failures", "expected"), [(110, "PASS"), (260, BIASED)])
def test_narrow_scores_cannot_hide_a_great_loss(failures, expected):
    before, after = (
        core.read_run(score_rows({case: 0.75 + good / 10 for case, good in failing(n).items()}))
        for n in (100, failures)
    )
    trust(before, failing(100))
    assert outcome(before, after, rule={"kind": "non_inferiority", "margin": 0.1}) == expected


def test_a_validation_outlives_a_new_test_but_not_a_new_rubric():
    strict, rule = verdict_rows(failing(100), rubric="strict"), {"min": 0.6}
    trust(core.read_run(strict), failing(100))
    assert outcome(strict + verdict_rows({"new": True}, rubric="own"), rule=rule) == "PASS"
    loose = core.read_run(verdict_rows(failing(90), rubric="loose"))
    assert outcome(loose, rule=rule) == "evaluator_not_validated"
    report = core.compare(loose, policy={"rules": [{"id": "rule", "metric": "ok", **rule}]})
    assert "Can you trust the judge? Not on this run" in str(report)
    trust(loose, failing(90))
    assert outcome(loose, rule=rule) == "PASS"


def preferences(wins):
    return {case: "candidate" if n < wins else "baseline" for n, case in enumerate(CASES)}


def preference_rows(wins):
    common = {"criterion": "ok", "judge": "simulated-judge"}
    return [{"case_id": c, "preferred": one, **common} for c, one in preferences(wins).items()]


@pytest.mark.parametrize(("wins", "expected"), [(250, BIASED), (340, "PASS")])
def test_one_sided_errors_of_a_preference_judge_are_taken_at_their_worst(wins, expected):
    run, said = core.read_run(preference_rows(wins)), preferences(wins)
    won = [case for case in core.LabelSample(run, "ok", 100).case_ids if said[case] == "candidate"]
    trust(run, said | dict.fromkeys(won[:4], "baseline"), column="preferred")
    assert outcome(run, rule=GAIN) == expected


def test_only_the_default_judges_file_may_be_absent():
    rows = verdict_rows(failing(1))
    assert core.compare(rows).judges[0].status == "unchecked"
    Path("target").mkdir()
    assert core.compare(rows, judges="target/oloproof-judges.jsonl").judges[0].status == "unchecked"
    for mistyped in ("oloproof-judge.jsonl", "targte/oloproof-judges.jsonl"):
        with pytest.raises(core.OloproofError, match="no such judges file"):
            core.compare(rows, judges=mistyped)
    assert len(core.LabelSample(core.read_run(rows), "ok", 5, judges="new.jsonl").pending()) == 5
    Path("new.jsonl").touch()
    assert core.compare(rows, judges="new.jsonl").judges[0].status == "unchecked"


def test_preferences_and_second_opinions_in_the_terminal(project, monkeypatch):
    def review(by, keys, *options):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(keys) + "\n"))
        sample = ["run", "--criterion", "ok", "--sample", 3]
        return project.ok("labels", "review", *sample, "--by", by, *options).out

    project.add("run", preference_rows(200))
    assert "All 3 are labelled" in review("labeller-1", "bucct")
    assert "[1/3]" not in review("labeller-2", "b")
    assert "2 left" in review("labeller-2", "bq", "--second-opinion")
    (tie,) = core.label_disagreements("run", "ok").cases
    assert tie.tied and tie.labels["labeller-2"] == "baseline"
    assert f"[1/3] {tie.case_id}" in review("labeller-3", "bq", "--second-opinion")
    assert not core.label_disagreements("run", "ok").cases[0].tied


@pytest.mark.parametrize(("failed", "state"), [(100, "MANUAL_REVIEW"), (5, "PASS")])
def test_failures_outside_the_sample_count_against_a_rule_on_people(project, failed, state):
    good = {f"c{number:03}": True for number in range(200)}
    project.add("run", good)
    project.label("run", good)
    project.own("run", dict.fromkeys(project.order("run")[-failed:], False))
    assert project.decide("run", rule={"min": 0.9, "basis": "people"})["state"] == state
