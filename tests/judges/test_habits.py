"""What people ordinarily do with labels must never flatter a judge."""

import pytest

from judges.support import JUDGES, alternating, flipped, score_rows, verdict_rows

OWN_FILE = ("--run", "run", "--criterion", "ok")


def own_rows(truth, cases):
    return [{"case_id": case, "passed": truth[case]} for case in cases]


def test_drawing_again_gives_the_same_cases_whatever_the_judge_said(project, truth):
    project.add("other", flipped(dict(reversed(truth.items())), truth))
    first = project.order("run", 60)
    assert first == project.order("run", 90)[:60] == project.order("other", 60)
    assert first != sorted(first)


def test_another_judge_version_has_its_own_sample_and_standing(project, truth, validated):
    project.add("other", verdict_rows(truth, judge_version="v2"))
    assert project.order("other", 60) != project.order("run", 60)
    assert project.decide("other", rule={"min": 0.5})["reason"] == "evaluator_not_validated"
    assert "ambiguous" in project.oloproof("evaluators", "validate", "ok", "--by", "x").err


@pytest.mark.parametrize("skipping", ["blank", "deleted"])
def test_skipped_cases_count_against_the_judge_until_labelled(project, truth, skipping):
    rows = [row | {"passed": truth[row["case_id"]]} for row in project.export("run")]
    skipped = [row | {"passed": ""} for row in rows[40:]] if skipping == "blank" else []
    assert project.submit(rows[:40] + skipped)["blank"] == 20
    result = project.validate()
    assert not result["validated"]
    assert result["measurement"]["agreement"]["estimate"] == pytest.approx(40 / 60)
    project.label("run", truth, size=40)
    assert not project.validate()["validated"]
    project.submit(rows[40:])
    result = project.validate()
    assert (result["validated"], result["measurement"]["look"]) == (True, 1)


@pytest.mark.parametrize(
    ("gaps", "sampled", "blank"),
    [
        ([60], 60, 0),
        ([59], 200, 1),
        ([0], 200, 1),
        ([199], 199, 0),
        (range(5, 25), 200, 20),
        (range(5, 26), 5, 0),
        ([3, *range(50, 200)], 50, 1),
    ],
)
def test_own_file_is_a_sample_to_its_gap_or_while_nine_tenths_full(
    project, truth, gaps, sampled, blank
):
    order = project.order("run")
    labelled = [case for place, case in enumerate(order) if place not in gaps]
    imported = project.submit(own_rows(truth, labelled), *OWN_FILE)
    assert imported["outside_sample"] == len(labelled) - (sampled - blank)
    measured = project.validate()["measurement"]
    assert (measured["labels"], measured["blank"]) == (sampled, blank)
    assert measured["agreement"]["estimate"] == pytest.approx(1 - blank / sampled)
    project.submit(own_rows(truth, [order[place] for place in gaps]), *OWN_FILE)
    assert project.validate()["measurement"]["labels"] == 200


def test_each_larger_sample_halves_the_error_and_repeating_spends_none(project, truth):
    assert project.validate()["measurement"] is None
    levels = []
    for size in (10, 10, 20, 30):
        project.label("run", truth, size=size)
        levels.append(project.validate()["measurement"]["level"])
    assert levels == pytest.approx([0.95, 0.95, 0.975, 0.9875])


def test_labels_show_no_figures_before_an_attempt(project, truth):
    project.label("run", truth)
    standing = project.standing()
    assert (standing["status"], standing["measurement"]) == ("labelled", None)


@pytest.mark.parametrize("others", [["labeller-1"], ["labeller-2", "labeller-3"]])
def test_changing_or_outvoting_a_measured_label_never_helps(project, truth, others):
    project.label("run", flipped(truth, project.order("run", 20)))
    before = project.validate()["measurement"]
    for labeller in others:
        project.label("run", truth, by=labeller)
    after = project.validate()
    assert not after["validated"]
    assert after["measurement"]["agreement"] == before["agreement"]
    assert after["measurement"]["changed"] == 20


def test_a_slip_corrected_before_measuring_does_not_count(project, truth):
    project.label("run", flipped(truth, truth))
    project.label("run", truth)
    assert project.validate()["measurement"]["agreement"]["estimate"] == 1


def test_a_changed_label_can_hurt_and_changing_it_back_does_not_help(project, truth, validated):
    project.label("run", flipped(truth, project.order("run", 20)))
    assert project.standing()["status"] == "withdrawn"
    assert not project.validate()["validated"]
    project.label("run", truth)
    assert not project.validate()["validated"]
    assert project.standing()["status"] == "withdrawn"


def test_changing_scores_never_helps_a_score_judge(project):
    judged = {case: int(case[1:]) / 200 for case in alternating()}
    project.add("run", score_rows(judged))
    project.label("run", {case: 1 - score for case, score in judged.items()}, column="score")
    assert project.validate()["measurement"]["concordance"]["estimate"] == 0
    project.label("run", judged, column="score")
    assert project.validate()["measurement"]["concordance"]["estimate"] == 0


@pytest.mark.parametrize("labelled", [119, 120])
def test_later_labels_withdraw_and_cannot_be_edited_away(project, truth, validated, labelled):
    order = project.order("run", 120)
    people = flipped(truth, order[60:110])
    project.label("run", {case: people[case] for case in order[:labelled]}, size=120)
    assert project.standing()["status"] == "withdrawn"
    project.label("run", {order[0]: truth[order[0]]}, size=200)
    assert project.standing()["status"] == "withdrawn"
    project.label("run", truth, size=120)
    assert project.decide("run", rule={"min": 0.5})["reason"] == "evaluator_not_validated"


def test_later_labels_reach_a_stricter_bar_only_through_an_attempt(project, truth, validated):
    strict = {"minimum_evaluator_agreement": 0.96}
    project.label("run", truth, size=200)
    decision = project.decide("run", rule={"min": 0.5}, **strict)
    assert decision["reason"] == "evaluator_below_policy_bar"
    project.follow(project.standing(**strict)["commands"], truth)
    assert project.decide("run", rule={"min": 0.5}, **strict)["state"] == "PASS"


def test_an_unfinished_larger_sample_leaves_a_validation_standing(project, truth):
    people = flipped(truth, project.order("run", 10))
    project.label("run", people)
    assert project.validate()["validated"]
    project.label("run", {case: people[case] for case in project.order("run", 61)}, size=120)
    result = project.oloproof("evaluators", "validate", "ok", "--by", "simulation")
    assert result.code == 3
    assert "still rely on its earlier validation" in result.out
    assert project.standing()["status"] == "validated"


def test_a_case_in_two_runs_counts_once(project, truth):
    project.add("other", flipped(truth, project.order("run")[-1:]))
    rows = [row | {"passed": truth[row["case_id"]]} for row in project.export("run", "other")]
    assert project.submit(rows)["added"] == 120
    assert project.validate()["measurement"]["labels"] == 60


@pytest.mark.parametrize("stated", [True, False])
def test_a_cluster_counts_once(project, stated):
    truth = alternating(50)
    rows = verdict_rows(truth)
    project.add("run", [row | {"cluster": row["case_id"][:3]} for row in rows] if stated else rows)
    project.label("run", truth)
    result = project.validate() if stated else project.validate(cluster_by="^(...)")
    assert (result["validated"], result["measurement"]["labels"]) == (False, 5)


def test_the_majority_stands_and_a_tie_goes_to_the_earliest_label(project, truth):
    order = project.order("run", 30)
    project.label("run", flipped(truth, order[:6]))
    project.label("run", flipped(truth, order[6:]), by="labeller-2")
    project.label("run", {case: truth[case] for case in order[:4]}, by="labeller-3")
    result = project.validate()
    measured = result["measurement"]
    assert (result["validated"], measured["blank"], measured["tied"]) == (True, 0, 26)
    assert measured["agreement"]["estimate"] == pytest.approx(58 / 60)
    assert project.decide("run", rule={"min": 0.5, "basis": "people"})["missing"] == 26


def test_people_label_the_first_scored_try(project):
    truth = alternating()
    tries = [dict.fromkeys(truth), truth, flipped(truth, truth)]
    project.add("run", [r for n, one in enumerate(tries) for r in verdict_rows(one, repeat=n)])
    assert {row["repeat"] for row in project.export("run")} == {"1"}
    project.label("run", truth)
    assert project.validate()["measurement"]["agreement"]["estimate"] == 1


def test_cases_that_the_judge_did_not_score_cannot_check_it(project, truth):
    project.add("gappy", truth | dict.fromkeys(project.order("run", 5)))
    project.label("gappy", truth)
    measured = project.validate()["measurement"]
    assert (measured["labels"], measured["blank"]) == (55, 0)


@pytest.mark.parametrize("where", ["file", "policy", "nowhere"])
def test_lower_is_better_turns_concordance(project, where):
    truth = alternating()
    harm = {case: 0.1 if good else 0.9 for case, good in truth.items()}
    project.add("run", score_rows(harm, better="lower" if where == "file" else ""))
    project.label("run", truth)
    policy = {"metrics": {"ok": {"better": "lower"}}} if where == "policy" else {}
    assert project.validate(**policy)["validated"] == (where != "nowhere")
    decision = project.decide("run", rule={"max": 0.6}, **policy)
    assert (decision["state"] == "PASS") == (where != "nowhere")
    assert (project.decide("run", rule={"max": 0.6})["state"] == "PASS") == (where == "file")


def test_a_verdicts_labels_check_its_score_and_importing_again_adds_nothing(project):
    truth = alternating()
    scores = score_rows({case: float(good) for case, good in truth.items()})
    project.add("run", scores + verdict_rows(truth, "ok_passed"))
    rows = [
        r | {"passed": truth[r["case_id"]]} for r in project.export("run", criterion="ok_passed")
    ]
    rows.append(rows[0] | {"criterion": "ok", "passed": not rows[0]["passed"]})
    project.submit(rows)
    recorded = JUDGES.read_bytes()
    assert project.submit(rows)["added"] == 0
    assert JUDGES.read_bytes() == recorded
    result = project.validate("ok_passed")
    assert result["validated"] and result["also"]["validated"]


def test_a_bias_bar_is_held_by_the_whole_interval(project, truth):
    project.label("run", truth)
    assert not project.validate(maximum_evaluator_bias=0.05)["validated"]
    assert project.validate(maximum_evaluator_bias=0.1)["validated"]


def test_retiring_holds_until_the_next_validation(project, validated):
    project.ok("evaluators", "retire", project.standing()["evaluator"][:8], "--by", "simulation")
    assert project.decide("run", rule={"min": 0.5})["reason"] == "evaluator_not_validated"
    assert project.validate()["validated"]
    assert project.decide("run", rule={"min": 0.5})["state"] == "PASS"
