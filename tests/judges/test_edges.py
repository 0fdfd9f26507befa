"""Judges and people's labels at the edges: on a bar, at a tie, and with blanks."""

from pathlib import Path

import pytest
from scipy import stats

from gate import support as gate
from judges.support import JUDGES, alternating, flipped, score_rows, verdict_rows
from oloproof_core import compare
from oloproof_core.testing import installed

BIASED = "judge_bias_could_change_outcome"
CONTRADICTED = "people_contradict_judge"
GAIN = {"kind": "superiority"}
NO_WORSE = {"kind": "non_inferiority", "margin": 0.1}
PEOPLE = {"basis": "people"}
UNCHECKED = {"require_validated_evaluators": False}
UNRELATED = verdict_rows({"c000": True}, "unrelated")

AT_LEAST = """
from oloproof_core import Rule, Ruling, hookimpl

class AtLeast(Rule):
    least: float

    def decide(self, evidence):
        estimate, lower, upper = evidence.interval(0.5)
        ruling = Ruling.passed if estimate >= self.least else Ruling.failed
        blank = evidence.values()["candidate"].null_count()
        return ruling("by_estimate", estimate=estimate, lower=lower, upper=upper, blank=blank)

@hookimpl
def oloproof_rule():
    return AtLeast
"""
BY_PART = """
from oloproof_core import Rule, Ruling, hookimpl

class ByPart(Rule):
    compares = False

    def decide(self, evidence):
        parts = evidence.split("(.+)") | {"sliced": evidence.slice(evidence.case_ids[0])}
        return Ruling.failed("counted", **{n: p.failures().observed for n, p in parts.items()})

@hookimpl
def oloproof_rule():
    return ByPart
"""


@pytest.fixture
def own_rules(folder):
    """A plugin with a rule on the estimated change, and one that counts each part's failures."""
    Path("at_least.py").write_text(AT_LEAST)
    Path("by_part.py").write_text(BY_PART)
    Path("pyproject.toml").write_text(
        '[project]\nname = "own-rules"\n[project.entry-points."oloproof.rules"]\n'
        'at_least = "at_least"\nby_part = "by_part"\n'
    )
    with installed(folder):
        yield


def at_least(least, **options):
    return {"kind": "at_least", "least": least, **options}


def first_bad(bad, size=300):
    return {f"c{n:03}": n >= bad for n in range(size)}


def twice(verdicts):
    return verdict_rows(verdicts, repeat=0) + verdict_rows(verdicts, repeat=1)


def overrating(project, truth, run="run", cases=6):
    """What people say if they fail some of the sampled answers that the judge passed."""
    return flipped(truth, [case for case in project.order(run, 60) if truth[case]][:cases])


def preferences(pattern, size=400):
    words = {"c": "candidate", "b": "baseline", "t": "tie"}
    return {f"c{n:03}": words[pattern[n % len(pattern)]] for n in range(size)}


def preference_rows(choices):
    common = {"criterion": "ok", "judge": "simulated-judge"}
    return [{"case_id": case, "preferred": word, **common} for case, word in choices.items()]


def measured(project, judged, said, column="passed", **policy):
    """The judge against people, whose labels are given in sample order. None is a blank."""
    make = {"passed": verdict_rows, "score": score_rows, "preferred": preference_rows}[column]
    project.add("draft", make(dict.fromkeys(first_bad(0, len(judged)), judged[0])))
    order = project.order("draft", len(judged))
    project.add("run", make(dict(zip(order, judged, strict=True))))
    project.label("run", dict(zip(order, said, strict=True)), column=column, size=len(judged))
    return project.validate(**policy)["measurement"]


def test_a_plugins_rule_reads_a_turned_change_at_its_own_level(project, own_rules):
    before = alternating(60)
    project.add("before", verdict_rows(before, better="lower"))
    after = flipped(before, ["c001", "c002"]) | {"c004": None}
    project.add("after", verdict_rows(after, better="lower"))
    plain = project.decide("before", "after", rule=NO_WORSE, confidence_level=0.5, **UNCHECKED)
    figures = project.decide("before", "after", rule=at_least(0), **UNCHECKED)["figures"]
    assert figures == pytest.approx(
        {"estimate": 2 / 59, "lower": -plain["upper"], "upper": -plain["lower"], "blank": 1}
    )


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_a_dull_judges_loss_is_scaled_up_whichever_way_is_better(project, own_rules, better):
    def verdicts(bad):
        return {f"c{n:03}": (n >= bad) == (better == "higher") for n in range(300)}

    project.add("before", verdict_rows(verdicts(45), better=better))
    project.add("after", verdict_rows(verdicts(63), better=better))
    project.own("before", verdicts(75))
    assert project.validate()["measurement"]["sharpness"]["estimate"] == pytest.approx(0.6)
    # The judge shows a loss of 6 points, which stands for one of 10.
    assert project.decide("before", "after", rule=at_least(-0.099))["reason"] == BIASED
    assert project.decide("before", "after", rule=at_least(-0.101))["state"] == "PASS"
    held = project.decide("before", "after", rule=NO_WORSE)
    assert held["reason"] == BIASED


@pytest.mark.parametrize(
    ("judge_said", "key", "end"), [(True, "min", "lower"), (False, "max", "upper")]
)
def test_bias_counts_once_for_each_of_several_tries(project, judge_said, key, end):
    truth = alternating()
    project.add("run", twice(truth))
    misjudged = [case for case in project.order("run", 60) if truth[case] == judge_said][:3]
    project.label("run", flipped(truth, misjudged))
    assert project.validate()["validated"]
    sign, rule = 1 if judge_said else -1, {"tries": "pass^2"}
    edge = project.decide("run", rule=rule | {key: 0.5})[end] - sign * 2 * 3 / 60
    assert project.decide("run", rule=rule | {key: edge + sign * 0.001})["reason"] == BIASED
    assert project.decide("run", rule=rule | {key: edge - sign * 0.001})["state"] == "PASS"


def test_part_of_an_overlooked_failure_counts_as_a_whole_one(project, truth):
    # The judge fails 67 of 200 cases, and overlooks one in 60: three and a third more.
    project.label("run", overrating(project, truth, cases=1))
    assert project.validate()["validated"]
    assert project.decide("run", rule={"max_failures": 70})["reason"] == BIASED
    assert project.decide("run", rule={"max_failures": 71})["state"] == "PASS"


@pytest.mark.parametrize(("tries", "shown"), [("pass^2", 0.8**2 - 0.1**2), ("pass@2", 0.8 - 0.1)])
def test_a_judge_is_no_sharper_over_two_tries_than_over_one(project, own_rules, tries, shown):
    # It passes 80% of the good answers and 10% of the bad, and shows a loss of 6 points.
    people, cases = first_bad(50, 150), list(first_bad(0, 150))
    before = flipped(people, cases[:5] + cases[-20:])
    project.add("before", twice(before))
    project.add("after", twice(flipped(before, cases[50:59])))
    project.own("before", people)
    rules = (at_least(-0.06 / shown + more, tries=tries) for more in (0.001, -0.001))
    decisions = [project.decide("before", "after", rule=rule, **UNCHECKED) for rule in rules]
    assert [decision["reason"] for decision in decisions] == [BIASED, "by_estimate"]


@pytest.mark.parametrize(("bad", "state"), [(0, "PASS"), (30, "MANUAL_REVIEW")])
def test_a_judge_that_passes_everything_is_blind_only_if_people_fail_some(project, bad, state):
    project.add("before", twice(first_bad(0, 100)))
    project.add("after", twice(first_bad(1, 100)))
    project.own("before", first_bad(bad, 100))
    rule = NO_WORSE | {"tries": "pass^2"}
    assert project.decide("before", "after", rule=rule, **UNCHECKED)["state"] == state


def test_the_duller_of_two_measurements_counts(project):
    rows = verdict_rows(first_bad(45))
    project.add("before", [rows[0] | {"judge": "another-judge"}, *rows[1:]])
    project.add("after", verdict_rows(first_bad(57))[1:])
    project.own("before", first_bad(90))
    project.label("after", first_bad(57))
    assert project.decide("before", "after", rule=NO_WORSE, **UNCHECKED)["reason"] == BIASED


def test_a_judges_bias_is_not_taken_off_peoples_own_labels(project, truth):
    project.label("run", overrating(project, truth))
    lower = project.decide("run", rule={"min": 0.1, **PEOPLE})["lower"]
    assert project.decide("run", rule={"min": lower - 0.01, **PEOPLE})["state"] == "PASS"


def test_no_bias_is_taken_off_what_code_scored(project):
    truth = alternating()
    project.add("run", [{"case_id": c, "criterion": "ok", "passed": p} for c, p in truth.items()])
    project.label("run", overrating(project, truth))
    by_code = {"ok": {"deterministic": True}}
    assert project.decide("run", rule={"min": 0.55}, metrics=by_code)["state"] == "PASS"
    assert project.decide("run", rule={"min": 0.55}, **UNCHECKED)["reason"] == BIASED


def test_bias_on_another_run_cancels_in_a_comparison_and_counts_on_one_run(project, truth):
    project.label("run", overrating(project, truth, cases=12), size=120)
    project.add("after", flipped(truth, ["c000"]))
    assert project.decide("run", "after", rule=NO_WORSE, **UNCHECKED)["state"] == "PASS"
    project.label("after", flipped(truth, ["c000"]), size=30)
    assert (
        project.decide("run", "after", rule=NO_WORSE | {"margin": 0.2}, **UNCHECKED)["state"]
        == "PASS"
    )
    assert project.decide("after", rule={"min": 0.58}, **UNCHECKED)["reason"] == BIASED


def test_a_preferences_own_sample_replaces_the_lean_on_other_runs(project):
    later = preferences("bcccccbbbc")
    project.add("run", preference_rows(preferences("cccccbbbcb")))
    project.label("run", preferences("cccccbbbbb"), column="preferred", size=200)
    project.add("later", preference_rows(later))
    assert project.decide("later", rule=GAIN, **UNCHECKED)["reason"] == BIASED
    project.label("later", later, column="preferred")
    assert project.decide("later", rule=GAIN, **UNCHECKED)["state"] == "PASS"


def test_a_twins_few_labels_may_answer_the_doubt_that_they_raise(project):
    rows = preference_rows(preferences("c", 100))
    project.add("run", rows)
    project.add("twin", rows + UNRELATED)
    project.label("twin", preferences("c", 100), column="preferred", size=10)
    assert project.decide("run", rule=GAIN, **UNCHECKED)["state"] == "PASS"


@pytest.mark.parametrize(
    ("size", "rule", "state"),
    [
        (40, {"max_regressions": 1}, "PASS"),
        (39, {"max_regressions": 1}, "MANUAL_REVIEW"),
        (39, NO_WORSE | {"margin": 0.2}, "PASS"),
        (39, {"max_failures": 5}, "PASS"),
    ],
    ids=str,
)
def test_what_labels_can_pass_where_the_judge_fails_on_the_candidate(project, size, rule, state):
    # One failure in 40 is too few for a judge to beat chance.
    for run, bad in (("before", 0), ("after", 1)):
        project.add(run, first_bad(bad, 40))
        project.label(run, first_bad(bad, 40), size=size)
    strict = UNCHECKED | {"minimum_evaluator_agreement": 0.99}
    assert project.decide("before", "after", rule=rule, **strict)["state"] == state


def test_a_regression_outside_the_sample_counts_on_a_twin_too(project, truth):
    case, after = next(c for c in project.order("run")[100:] if truth[c]), flipped(truth, ["c000"])
    project.add("after", after)
    project.add("twin", verdict_rows(after) + UNRELATED)
    for run in ("run", "after"):
        project.label(run, truth)
    project.own("run", {case: True})
    project.own("twin", {case: False})
    rule = {"max_regressions": 0, **PEOPLE}
    assert project.decide("run", "after", rule=rule)["reason"] == CONTRADICTED


def test_a_plugins_parts_count_failures_outside_the_sample(project, own_rules):
    project.add("run", first_bad(0, 30))
    order = project.order("run", 30)
    project.label("run", flipped(first_bad(0, 30), order[:1]), size=2)
    project.own("run", {order[-1]: False})
    figures = project.decide("run", rule={"kind": "by_part", **PEOPLE})["figures"]
    failed = {order[0]: 1, order[1]: 0, order[-1]: 1}
    assert figures == failed | {"sliced": failed[min(order[:2])]}


def test_people_compare_two_runs_as_far_as_the_smaller_sample(project, truth):
    project.add("after", flipped(truth, ["c000"]))
    project.label("run", truth, size=80)
    project.label("after", truth, size=40)
    decision = project.decide("run", "after", rule=NO_WORSE | PEOPLE)
    assert (decision["support"], decision["missing"], decision["state"]) == (40, 0, "PASS")


def test_labels_outside_a_sample_support_no_interval(project, truth):
    order = project.order("run")
    project.own("run", dict.fromkeys(order[100:], True))
    assert project.decide("run", rule={"min": 0.1, **PEOPLE})["support"] == 0
    project.label("run", truth)
    outside = {"min": 0.1, "cases": "|".join(order[100:110]), **PEOPLE}
    assert project.decide("run", rule=outside)["support"] == 0


@pytest.mark.parametrize("earlier", [True, False])
@pytest.mark.parametrize("place", [0, -1], ids=["sampled", "outside"])
def test_a_tied_case_is_neither_passed_nor_failed(project, earlier, place):
    good = first_bad(0, 30)
    project.add("run", good)
    case = project.order("run", 30)[place]
    project.label("run", {c: True for c in good if c != case}, size=10)
    for by, said in (("labeller-2", earlier), ("labeller-3", not earlier)):
        project.submit(
            [{"case_id": case, "passed": said}], "--run", "run", "--criterion", "ok", by=by
        )
    decision = project.decide("run", rule={"max_failures": 0, **PEOPLE})
    assert decision["reason"] == "missing_could_change_outcome"
    assert decision["missing"] == (place == 0)


def test_a_label_replaces_the_first_scored_try(project):
    cases = first_bad(0, 100)
    tries = (
        verdict_rows(dict.fromkeys(cases, v), repeat=n) for n, v in enumerate([None, True, False])
    )
    project.add("run", [row for rows in tries for row in rows])
    assert project.decide("run", rule={"min": 0.25}, **UNCHECKED)["state"] == "PASS"
    project.own("run", dict.fromkeys(project.order("run", 100)[60:], False))
    assert project.decide("run", rule={"min": 0.25}, **UNCHECKED)["reason"] == CONTRADICTED


def test_a_label_replaces_both_orders_of_a_preference(project):
    rows = preference_rows(preferences("c", 100))
    project.add("run", [row | {"repeat": order} for order in (0, 1) for row in rows])
    said = [{"case_id": c, "preferred": "baseline"} for c in project.order("run", 100)[50:]]
    project.submit(said, "--run", "run", "--criterion", "ok")
    assert project.decide("run", rule=GAIN, **UNCHECKED)["reason"] == CONTRADICTED


@pytest.mark.parametrize("kind", ["verdict", "score"])
def test_labels_that_confirm_a_gain_hold_nothing_where_lower_is_better(project, kind):
    for run, bad in (("before", 40), ("after", 10)):
        good = first_bad(bad, 80)
        applies = flipped(good, good)
        if kind == "score":
            project.add(run, score_rows({c: float(v) for c, v in applies.items()}, better="lower"))
        else:
            project.add(run, verdict_rows(applies, better="lower"))
        project.label(run, good if kind == "score" else applies, size=80)
    assert project.decide("before", "after", rule=GAIN, **UNCHECKED)["state"] == "PASS"


def test_verdicts_do_not_stand_in_for_one_runs_scores(project):
    people = first_bad(60, 90)
    project.add("run", score_rows({case: 0.7 + 0.2 * good for case, good in people.items()}))
    project.label("run", people, size=90)
    assert project.decide("run", rule={"min": 0.6}, **UNCHECKED)["state"] == "PASS"


@pytest.mark.parametrize(
    ("run", "said", "rule"),
    [
        ("after", False, {"min": 0.6}),
        ("after", True, {"max": 0.9}),
        ("after", False, GAIN),
        ("before", True, GAIN),
        ("after", True, {"kind": "equivalence", "margin": 0.45}),
    ],
    ids=str,
)
def test_where_another_names_labels_differ_the_worse_count(project, run, said, rule):
    runs = {"before": first_bad(50, 100), "after": first_bad(25, 100)}
    for name, verdicts in runs.items():
        project.add(name, verdicts)
    others = project.order("after", 100)[1:]
    for name, verdicts in runs.items():
        project.own(name, {case: verdicts[case] for case in others})
    assert project.decide(*runs, rule=rule, **UNCHECKED)["state"] == "PASS"
    project.add("twin", runs[run])
    project.own("twin", dict.fromkeys(others[10:], said))
    assert project.decide(*runs, rule=rule, **UNCHECKED)["reason"] == CONTRADICTED


def disputed(project, run, verdicts, cases):
    """Labels these cases as the judge did, and the other way round under another name."""
    project.add(f"{run}-twin", verdicts)
    cases = set(cases) - {project.order(run, 1)[0]}
    project.own(run, {case: verdicts[case] for case in cases})
    project.own(f"{run}-twin", {case: not verdicts[case] for case in cases})


def test_the_highest_reading_counts_where_every_label_is_disputed(project):
    project.add("run", first_bad(25, 100))
    disputed(project, "run", first_bad(25, 100), first_bad(0, 20))
    assert project.decide("run", rule={"max": 0.9}, **UNCHECKED)["reason"] == CONTRADICTED


def test_disputes_on_both_runs_are_taken_at_their_worst_together(project):
    runs = {"before": first_bad(24, 100), "after": first_bad(0, 100)}
    gained = list(first_bad(0, 24))
    for (run, verdicts), cases in zip(runs.items(), (gained[:12], gained[12:]), strict=True):
        project.add(run, verdicts)
        project.own(run, {c: verdicts[c] for c in project.order(run, 100)[1:]})
        disputed(project, run, verdicts, cases)
    assert project.decide(*runs, rule=GAIN, **UNCHECKED)["reason"] == CONTRADICTED


def test_a_judge_can_compare_two_runs_with_the_same_scores(project, truth):
    project.add("again", truth)
    assert project.decide("run", "again", rule=NO_WORSE, **UNCHECKED)["state"] == "PASS"


def test_a_second_name_cannot_replace_a_failure_outside_the_sample(project):
    good = first_bad(0, 20)
    for run, said in (("run", False), ("again", True)):
        project.add(run, good)
        project.own(run, {project.order(run, 20)[-1]: said})
    assert project.decide("again", rule={"max_failures": 0, **PEOPLE})["state"] == "FAIL"


def test_a_judge_is_measured_on_the_labels_for_a_runs_first_name(project, truth):
    project.label("run", flipped(truth, truth))
    project.add("again", truth)
    project.label("again", truth)
    assert project.validate()["measurement"]["agreement"]["estimate"] == 0


def test_verdicts_are_measured_with_blanks_against_the_judge(project):
    judged = [True] * 24 + [False] * 14 + [True] * 2
    said = [True] * 20 + [False] * 4 + [True] * 3 + [False] * 11 + [None] * 2
    found = measured(project, judged, said)
    assert found["agreement"]["estimate"] == 31 / 40
    assert found["chance"] == pytest.approx(stats.fisher_exact([[20, 6], [5, 11]], "greater")[1])
    assert found["leniency"] == pytest.approx([3 / 40, 1 / 40])
    gap = compare(gate.rows(said), gate.rows([*judged[:-2], None, None]), judges=None).metrics[0]
    assert (found["bias"]["lower"], found["bias"]["upper"]) == pytest.approx(gap.bounds)


def test_a_tie_from_the_judge_misses_a_preference_for_the_baseline(project):
    judged = ["candidate"] * 6 + ["baseline", "baseline", "tie", "candidate"]
    found = measured(project, judged, ["candidate"] * 6 + ["baseline"] * 4, column="preferred")
    assert (found["failures_caught"], found["failures"]) == (2, 4)
    assert found["sharpness"]["estimate"] == (1 + 0.25) / 2


def test_labels_that_all_fail_show_no_sharpness(project):
    found = measured(project, [False] * 30, [False] * 30)
    assert (found["sharpness"], found["chance"]) == (None, pytest.approx(1))


def test_a_judge_exactly_on_each_bar_validates(project):
    judged, said = [True] * 50 + [False] * 10, [True] * 40 + [False] * 20
    found = measured(project, judged, said)
    bars = {
        "minimum_evaluator_agreement": found["agreement"]["lower"],
        "maximum_evaluator_bias": found["bias"]["upper"],
        "minimum_failures_caught": 10 / 20,
    }
    assert project.validate(**bars)["validated"]


def test_scores_are_measured_with_ties_as_half_and_blanks_against_the_judge(project):
    judged = [0.9, 0.1, 0.5, 0.5, 0.2, 0.6, 0.8, 0.4, 0.5]
    found = measured(project, judged, [0.7, 0.2] * 4 + [None], column="score")
    assert found["concordance"]["estimate"] == (1 + 0.5 + 0 + 1 + 0) / 5
    assert found["leniency"] == pytest.approx([(1 + 0.4) / 9, (1 - 0.4) / 9])
    assert project.validate(minimum_evaluator_concordance=found["concordance"]["lower"])[
        "validated"
    ]


@pytest.mark.parametrize(
    ("said", "pairs"),
    [
        ([0, 0, 0, 0.5, 0.5, 0.5, 0.5, 0.9], 3),
        ([0, 0.5, 0.5, 0.5, 0.5, 0.9, 0.9, 0.9], 3),
    ],
)
def test_scores_at_the_median_join_the_smaller_side(project, said, pairs):
    found = measured(project, said, said, column="score")
    assert (found["pairs"], found["concordance"]["estimate"]) == (pairs, 1)


def test_a_median_between_equal_sides_is_a_good_score(project):
    found = measured(project, [0.8, 0.2, 0.1], [0.5, 0.1, 0.9], column="score")
    assert found["concordance"]["estimate"] == 1


def test_a_score_judge_needs_a_pair_however_low_the_bar(project):
    found = measured(project, [0.5] * 9, [0.5] * 9, "score", minimum_evaluator_concordance=0)
    assert (found["pairs"], project.standing()["status"]) == (0, "not_validated")


def test_a_blank_score_could_be_off_by_the_whole_scale(project):
    scores = {case: 1 + n % 5 for n, case in enumerate(first_bad(0, 20))}
    project.add("run", [row | {"score_min": 1, "score_max": 5} for row in score_rows(scores)])
    project.label("run", dict(list(scores.items())[1:]), column="score", size=20)
    assert project.validate()["measurement"]["leniency"] == pytest.approx([4 / 20] * 2)


def test_fails_changed_to_passes_can_withdraw_a_score_judge(project):
    truth = alternating(60)
    project.add("run", score_rows({case: 0.2 + 0.6 * good for case, good in truth.items()}))
    project.label("run", truth)
    assert project.validate()["validated"]
    project.label("run", dict.fromkeys(truth, True))
    assert project.standing()["status"] == "withdrawn"


def test_a_changed_label_can_make_a_judge_duller(project, truth, validated):
    project.label("run", overrating(project, truth, cases=3))
    fails = sum(not truth[case] for case in project.order("run", 60))
    sharpness = project.standing()["measurement"]["sharpness"]["estimate"]
    assert sharpness == pytest.approx(fails / (fails + 3))


def test_samples_of_different_cases_add_up(project):
    for run, cases in (("run", list(alternating())[:30]), ("other", list(alternating())[30:50])):
        project.add(run, {case: alternating()[case] for case in cases})
        project.label(run, alternating(), size=len(cases))
    assert project.validate()["measurement"]["labels"] == 50


def test_a_cluster_that_only_the_larger_sample_meets_counts_once(project):
    truth = alternating(40)
    project.add("draft", truth)
    alone = project.order("draft", 10)
    rows = verdict_rows(truth)
    project.add("run", [r | {"cluster": "" if r["case_id"] in alone else "one"} for r in rows])
    for size in (10, 40):
        project.label("run", truth, size=size)
    assert project.validate()["measurement"]["labels"] == 11


@pytest.mark.parametrize(("run", "size"), [("after", 60), ("run", 200)])
def test_an_unfinished_sample_that_must_fail_withdraws(project, truth, validated, run, size):
    project.add("after", flipped(truth, ["c000"]))
    wrong = project.order("run", size)[60 if run == "run" else 0 : -1]
    project.label(run, {case: not truth[case] for case in wrong}, size=size)
    assert project.standing()["status"] == "withdrawn"


@pytest.mark.parametrize(
    ("column", "good", "bad", "bar"),
    [("passed", True, False, 0.1), ("preferred", "candidate", "baseline", 0.2)],
)
def test_a_bias_that_the_blanks_could_cancel_withdraws_nothing(project, column, good, bad, bar):
    judged = {case: good if passed else bad for case, passed in alternating().items()}
    project.add("run", judged if column == "passed" else preference_rows(judged))
    project.label("run", judged, column=column)
    assert project.validate(maximum_evaluator_bias=bar)["validated"]
    underrated = [case for case in project.order("run")[60:] if judged[case] == bad][:30]
    project.label("run", dict.fromkeys(underrated, good), column=column, size=200)
    assert project.standing(maximum_evaluator_bias=bar)["status"] == "validated"


def test_blanks_in_a_validation_count_as_bias_on_later_runs(project, truth):
    project.label("run", {case: truth[case] for case in project.order("run", 57)})
    assert project.validate()["validated"]
    project.add("later", flipped(truth, ["c000"]))
    assert project.decide("later", rule={"min": 0.58})["reason"] == BIASED


def test_two_labellers_outvote_a_third_at_the_gate(project):
    good = first_bad(0, 5)
    project.add("run", good)
    for number, said in enumerate([good, first_bad(1, 5), first_bad(1, 5)]):
        project.label("run", said, by=f"labeller-{number}", size=5)
    assert project.decide("run", rule={"max_failures": 0, **PEOPLE})["state"] == "FAIL"


def look(project, version, cases, *, attested=True, changed=(), make=verdict_rows):
    """The look at which a judge version is measured, on labels for these of its 60 cases."""
    truth, run = alternating(60), f"v{version}"
    values = truth if make is verdict_rows else {case: float(v) for case, v in truth.items()}
    project.add(run, make(values, judge_version=version))
    people = list(flipped(truth, changed).items())
    said = [{"case_id": people[n][0], "passed": people[n][1]} for n in cases]
    done = project.submit(said, "--run", run, "--criterion", "ok", *["--random-sample"] * attested)
    return project.validate(done["evaluators"][0])["measurement"]["look"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"cases": range(20)}, {"cases": range(10, 30)}, 1),
        ({"cases": range(20)}, {"cases": range(9, 29)}, 2),
        ({"cases": range(20)}, {}, 2),
        ({}, {"changed": ["c000"]}, 2),
        ({}, {"attested": False}, 2),
        ({}, {"attested": False, "changed": ["c000"]}, 1),
        ({"attested": False}, {"attested": False}, 1),
        ({}, {"make": score_rows}, 1),
    ],
    ids=["half", "most", "within", "changed", "reused", "fresh", "neither attested", "a score"],
)
def test_which_judge_versions_share_their_looks(project, first, second, expected):
    assert look(project, "1", **{"cases": range(60)} | first) == 1
    assert look(project, "2", **{"cases": range(60)} | second) == expected


def test_a_judge_version_keeps_its_looks_when_its_sample_grows(project):
    steps = [("1", 40), ("2", 40), ("2", 50)]
    assert [look(project, version, range(size)) for version, size in steps] == [1, 2, 3]


def test_a_drawn_sample_keeps_its_looks_beside_an_attested_one(project):
    assert look(project, "1", range(60)) == 1
    project.add("v2", verdict_rows(alternating(60), judge_version="2"))
    (evaluator,) = project.label("v2", alternating(60), size=30)["evaluators"]
    assert project.validate(evaluator)["measurement"]["look"] == 2
    assert look(project, "2", range(60), attested=False) == 3


def test_blanks_in_a_later_sample_can_be_filled_in(project, truth, validated):
    project.label("run", {case: truth[case] for case in project.order("run", 70)}, size=100)
    project.label("run", truth, size=100)
    found = project.standing()["measurement"]
    assert (found["labels"], found["agreement"]["estimate"]) == (100, 1)


def test_a_drawn_sample_does_not_hide_an_attested_one(project):
    assert look(project, "1", range(40)) == 1
    project.add("v2", verdict_rows(alternating(60), judge_version="2"))
    project.label("v2", alternating(60), size=5)
    assert look(project, "2", range(40), changed=["c000"]) == 2


def test_a_failed_attempt_is_no_validation_under_a_lower_bar(project, truth):
    project.label("run", truth)
    assert not project.validate(minimum_evaluator_agreement=0.99)["validated"]
    assert project.standing()["status"] == "not_validated"


def test_labels_past_a_gap_cannot_be_edited_away(project, truth, validated):
    later = project.order("run")[61:]
    project.own("run", {case: not truth[case] for case in later})
    assert project.standing()["status"] == "withdrawn"
    project.own("run", {case: truth[case] for case in later})
    assert project.standing()["status"] == "withdrawn"


def test_the_last_label_and_unsampled_ones_can_be_put_right(project, truth, validated):
    order = project.order("run")
    last = order[99]
    for said in (False, True):
        project.own("run", {case: truth[case] == said for case in (order[90], order[-1])})
    project.label("run", truth, size=99)
    project.label("run", flipped(truth, [last]), size=100)
    project.own("run", {last: truth[last]})
    found = project.standing()["measurement"]
    assert (found["labels"], found["agreement"]["estimate"]) == (100, 1)


def on_two_branches(first, second):
    """The judges file after each has acted on its own copy, and their lines were joined."""
    base = JUDGES.read_bytes()
    first()
    added = JUDGES.read_bytes().removeprefix(base)
    JUDGES.write_bytes(base)
    second()
    JUDGES.write_bytes(base + added + JUDGES.read_bytes().removeprefix(base))


def test_a_sample_from_another_branch_is_a_new_look(project, truth):
    project.label("run", truth)
    on_two_branches(lambda: project.label("run", truth, size=80), project.validate)
    assert project.validate()["measurement"]["look"] == 2


def test_a_validation_does_not_undo_a_retirement_that_it_never_saw(project, truth):
    project.label("run", truth)
    on_two_branches(lambda: project.ok("evaluators", "retire", "ok", "--by", "x"), project.validate)
    assert project.standing()["status"] == "retired"
