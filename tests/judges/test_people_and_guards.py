import pytest
from scipy import stats

from judges.support import alternating, flipped, score_rows, verdict_rows

GAIN = {"kind": "superiority"}
PEOPLE = {"basis": "people"}


def label_pair(project, before, after, size=60):
    rows = project.export("before", "after", size=size)
    truths = (before, after) * size
    project.submit(
        [r | {"passed": t.get(r["case_id"])} for r, t in zip(rows, truths, strict=False)]
    )


def test_people_decide_without_a_validated_judge_on_the_sample_alone(project, truth):
    order = project.order("run")
    people = flipped(dict.fromkeys(truth, True), order[:6])
    project.label("run", people)
    extra = [{"case_id": case, "passed": True} for case in order[100:]]
    project.submit(extra, "--run", "run", "--criterion", "ok")
    decision = project.decide("run", rule={"min": 0.79, **PEOPLE})
    assert (decision["state"], decision["support"]) == ("PASS", 60)
    assert decision["lower"] == pytest.approx(0.794942, abs=1e-6)


def test_blanks_are_at_their_worst(project, truth):
    project.label("run", dict.fromkeys(project.order("run", 54), True))
    decision = project.decide("run", rule={"min": 0.8, **PEOPLE})
    assert (decision["state"], decision["missing"]) == ("INSUFFICIENT_EVIDENCE", 6)
    assert decision["lower"] == pytest.approx(0.794942, abs=1e-6)


@pytest.mark.parametrize("rule", [{"min": 0.1}, {"max": 0.9}, {"max_failures": 3}])
def test_no_labels_decide_nothing(project, truth, rule):
    assert project.decide("run", rule=rule | PEOPLE)["state"] == "INSUFFICIENT_EVIDENCE"


def test_a_slice_reads_its_own_sampled_cases(project, truth):
    project.label("run", truth)
    order = project.order("run")
    inside = [truth[case] for case in order[:60] if case.startswith("c1")]
    decision = project.decide("run", rule={"min": 0.3, "cases": "^c1", **PEOPLE})
    exact = stats.binomtest(sum(inside), len(inside)).proportion_ci()
    assert (decision["lower"], decision["upper"]) == pytest.approx(exact, abs=1e-6)
    unsampled = project.decide("run", rule={"min": 0.01, "cases": order[-1], **PEOPLE})
    assert (unsampled["state"], unsampled["support"]) == ("INSUFFICIENT_EVIDENCE", 0)


@pytest.mark.parametrize("rule", [GAIN, {"min": 0.9}])
def test_dropping_hard_cases_gains_nothing(project, rule):
    truth = alternating()
    project.add("before", truth)
    project.add("after", {case: True for case, good in truth.items() if good})
    label_pair(project, truth, truth)
    decision = project.decide("before", "after", rule=rule | PEOPLE)
    order, last = project.order("before"), project.order("after", 60)[-1]
    assert (decision["state"], decision["support"]) == ("INSUFFICIENT_EVIDENCE", 60)
    assert decision["missing"] == order.index(last) + 1 - 60 > 0


def test_peoples_scores_decide_where_lower_is_better(project):
    cases = alternating()
    for name, judged, said in (("before", 0.4, 0.8), ("after", 0.5, 0.2)):
        project.add(name, score_rows(dict.fromkeys(cases, judged), better="lower"))
        project.label(name, dict.fromkeys(cases, said), column="score")
    decision = project.decide("before", "after", rule=GAIN | PEOPLE)
    assert (decision["state"], decision["estimate"]) == ("PASS", pytest.approx(-0.6))


@pytest.mark.parametrize(("really_better", "state"), [(False, "MANUAL_REVIEW"), (True, "PASS")])
def test_people_can_contradict_a_judge_on_the_candidate(project, really_better, state):
    truth = alternating()
    all_pass = dict.fromkeys(truth, True)
    project.add("before", truth)
    project.add("after", all_pass)
    project.label("before", truth, size=200)
    assert project.validate()["validated"]
    assert project.decide("before", "after", rule=GAIN)["state"] == "PASS"
    project.label("after", all_pass if really_better else truth)
    decision = project.decide("before", "after", rule=GAIN)
    assert decision["state"] == state
    assert (decision["reason"] == "people_contradict_judge") == (not really_better)


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ({"min": 0.55}, "judge_bias_could_change_outcome"),
        ({"min": 0.45}, "lower_bound_meets_minimum"),
        ({"max": 0.75}, "upper_bound_meets_maximum"),
        ({"max_failures": 70}, "judge_bias_could_change_outcome"),
    ],
)
def test_bias_is_taken_off_only_where_it_favours_the_rule(project, truth, rule, reason):
    overrated = [case for case in project.order("run", 60) if truth[case]][:6]
    project.label("run", flipped(truth, overrated))
    assert project.validate()["validated"]
    assert project.decide("run", rule=rule)["reason"] == reason


def test_bias_is_taken_off_a_candidate_that_used_only_one_of_two_judges(project):
    truth = alternating()
    rows = verdict_rows(truth)
    project.add("before", [rows[0] | {"judge": "another-judge"}, *rows[1:]])
    project.add("after", rows[1:])
    overrated = [case for case in project.order("before", 60) if truth[case]][:6]
    project.label("before", flipped(truth, overrated))
    evaluator = project.json("scores", "compare", "before")["metrics"][0]["evaluator"]
    assert project.validate(evaluator)["validated"]
    decision = project.decide("before", "after", rule={"min": 0.55})
    assert decision["reason"] == "judge_bias_could_change_outcome"


def test_a_limit_that_the_sample_cannot_exceed_is_refused(project, truth):
    project.label("run", dict.fromkeys(truth, False))
    policy = project.policy(rules=[{"id": "rule", "metric": "ok", "max_failures": 60, **PEOPLE}])
    result = project.oloproof("scores", "compare", "run", "--policy", policy)
    assert result.code == 2
    assert "under the 60 cases" in result.err


@pytest.mark.parametrize(
    ("labelled", "size", "rule", "reason"),
    [
        (20, 60, {"min": 0.55}, "judge_bias_could_change_outcome"),
        (20, 60, {"kind": "non_inferiority", "margin": 0.1}, "people_contradict_judge"),
        (5, 5, {"kind": "non_inferiority", "margin": 0.1}, "people_contradict_judge"),
    ],
)
def test_a_guard_that_labels_could_lift_says_how(
    project, truth, validated, labelled, size, rule, reason
):
    project.add("after", flipped(truth, project.order("run")[-1:]))
    project.label(
        "after", {case: truth[case] for case in project.order("run", labelled)}, size=size
    )
    decision = project.decide("run", "after", rule=rule)
    assert decision["reason"] == reason
    project.follow(decision["commands"], truth)
    assert project.decide("run", "after", rule=rule)["state"] == "PASS"
