"""People's figure beside the judge's, and the guards on runs with several tries."""

import numpy as np
import pytest
from scipy import stats

import oloproof_core as core
from judges.support import alternating, flipped, score_rows, verdict_rows
from oloproof_core.stats.melded import Share, melded


@pytest.mark.parametrize(
    "counts",
    [((1400, 2000), (100, 105), (5, 45)), ((30, 40), (9, 9), (0, 1)), ((5, 300), (0, 0), (3, 60))],
)
def test_the_melded_interval_matches_random_draws(counts):
    dice = np.random.default_rng(1)

    def draws(passes, size, upper):
        a, b = passes + upper, size - passes + 1 - upper
        return dice.beta(a, b, 10**6) if a and b else np.full(10**6, float(upper))

    ends = []
    for upper in (0, 1):
        a, b = (draws(*one, upper) for one in counts[1:])
        w = np.where(a > b, draws(*counts[0], upper), draws(*counts[0], 1 - upper))
        ends.append(np.quantile(w * a + (1 - w) * b, 0.975 if upper else 0.025))
    found = melded(*(Share(*one) for one in counts), 0.95)
    assert found[1:] == pytest.approx(ends, abs=(ends[1] - ends[0]) / 100)


def test_a_lenient_judges_report_gives_peoples_rate_and_the_bias(project):
    truth = {f"c{n:03}": n % 2 > 0 for n in range(600)}
    judged = flipped(truth, list(truth)[::8])
    project.add("run", judged)
    project.label("run", truth, size=200)
    table = project.validate()["measurement"]["table"]
    report = core.compare("run.csv")
    corrected = report.metrics[0].corrected
    among_passed = table["both_pass"] / (table["both_pass"] + table["judge_only"])
    assert corrected.estimate == pytest.approx(0.625 * among_passed)
    assert corrected.lower < 0.5 < corrected.upper < 0.625
    for reporter in ("text", "markdown", "html"):
        text = " ".join(report.render(reporter).replace("\\", "").split())
        assert corrected.text in text and "passes more answers than people do" in text


def test_a_sample_that_grew_shows_only_its_labels_until_an_attempt(project, truth):
    def corrected():
        return core.compare("run.csv").metrics[0].corrected

    assert corrected() is None
    project.label("run", truth, size=40)
    assert corrected().method == "melded"
    project.label("run", truth, size=80)
    passes = sum(truth[case] for case in project.order("run", 80))
    exact = stats.binomtest(passes, 80).proportion_ci()
    assert (corrected().lower, corrected().upper) == pytest.approx(exact, abs=1e-6)
    project.validate()
    assert corrected().method == "melded"
    project.label("run", {project.order("run")[0]: True}, size=150, by="labeller-2")
    assert (corrected().labels, corrected().blank) == (80, 0)


def test_blanks_are_taken_at_their_worst(project, truth):
    project.label("run", {case: True for case, good in truth.items() if good})
    corrected = core.compare("run.csv").metrics[0].corrected
    assert corrected.blank and corrected.lower < 2 / 3 and corrected.upper == pytest.approx(1)


def test_scores_get_peoples_mean_for_each_run_and_the_change(project):
    for name, score in (("before", 0.8), ("after", 0.9)):
        project.add(name, score_rows(dict.fromkeys(alternating(), score)))
        project.label(name, dict.fromkeys(alternating(), 0.5), column="score")
    metric = core.compare("before.csv", "after.csv").metrics[0]
    assert metric.corrected is None
    assert {one.of: one.estimate for one in metric.people} == {
        "baseline": 0.5,
        "candidate": 0.5,
        "change": 0,
    }


def tries(*verdicts):
    return [row for n, one in enumerate(verdicts) for row in verdict_rows(one, repeat=n)]


@pytest.mark.parametrize(
    "rule",
    [
        {"kind": "no_regression"},
        {"max_regressions": 0},
        {"kind": "non_inferiority", "margin": 0.05, "tries": "pass^4"},
    ],
)
def test_labels_that_agree_with_the_judge_hold_no_flaky_system(project, truth, rule):
    flaky = flipped(truth, [case for case in project.order("run", 60) if truth[case]][:4])
    for name, own in (("before", [truth, *[flaky] * 3]), ("after", [flaky, flaky, flaky, truth])):
        project.add(name, tries(*own))
        project.label(name, own[0])
    assert project.validate()["validated"]
    assert project.decide("before", "after", rule=rule)["state"] == "PASS"


def test_a_sample_cannot_vouch_for_a_count_once_the_judge_is_fooled(project, truth):
    order = project.order("run", 60)
    project.label("run", truth, size=200)
    assert project.validate()["validated"]
    project.add("after", flipped(truth, [case for case in order if not truth[case]]))
    project.label("after", truth)
    decision = project.decide("run", "after", rule={"max_regressions": 2})
    assert decision["reason"] == "people_contradict_judge"


def test_a_regression_that_people_found_outside_the_sample_counts(project, truth):
    case = next(case for case in project.order("run")[100:] if truth[case])
    project.add("after", flipped(truth, ["c000"]))
    rule = {"max_regressions": 0, "basis": "people"}
    for run in ("run", "after"):
        project.label(run, truth)
    assert project.decide("run", "after", rule=rule)["state"] == "PASS"
    project.own("run", {case: True})
    project.own("after", {case: False})
    assert project.decide("run", "after", rule=rule)["state"] == "MANUAL_REVIEW"


def test_running_another_stage_lifts_no_review(project):
    truth = alternating(400)
    project.add("run", truth)
    project.label("run", truth)
    assert project.validate()["validated"]
    rule = {"id": "rule", "min": 0.93, "metric": "ok"}
    gate = {"policy": {"stages": [100], "rules": [rule]}, "attempt": "a"}
    first = list(core.next_cases("run.csv", **gate))
    project.add("early", dict.fromkeys(first, True))
    project.add("whole", dict.fromkeys(truth, True))
    assert core.compare("run.csv", "whole.csv", **gate).decisions[0].state == "PASS"
    project.own("early", {case: False for case in first if not truth[case]})
    for run in ("early.csv", "whole.csv"):
        assert core.compare("run.csv", run, **gate).decisions[0].state == "MANUAL_REVIEW"
