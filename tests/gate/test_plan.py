import json
import random

import pytest

from gate.support import BETTER, changes, decided, on_disk, policy, rows
from oloproof_core import OloproofError, compare, next_cases, plan
from plan_power import TRIALS, planned, simulated_power
from plan_tries import FIGURES, planned_and_passing, tries_and_catching

PROMISING = changes(13, 116, 21)


def plan_for(runs, rule=BETTER, **options):
    return plan(*runs, policy=policy(rule), **options).rules[0]


@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: trial.name)
def test_the_planned_size_has_its_power(trial):
    samples = 2000 if len(trial.truth.values) <= 3 else 500
    assert 0.75 <= simulated_power(trial, planned(trial), samples) <= 0.88


def test_a_stored_run_may_be_named_like_a_file(oloproof):
    baseline, candidate, *options = on_disk(PROMISING, policy(BETTER))
    oloproof("scores", "import", baseline, candidate, "--name", "model-4.0", "--name", "model-4.1")
    stored = oloproof("plan", "model-4.0", "model-4.1", *options)
    assert (stored.code, stored.out) == (0, oloproof("plan", baseline, candidate, *options).out)


def test_the_command_python_and_the_report_give_one_number(oloproof):
    arguments, expected = on_disk(PROMISING, policy(BETTER)), plan_for(PROMISING)
    printed = json.loads(oloproof("plan", *arguments, "--json").out)["rules"]
    assert printed == [expected.model_dump(mode="json")]
    assert (
        f"fresh sample of about {expected.cases_needed} cases" in oloproof("plan", *arguments).out
    )
    assert decided(PROMISING, BETTER).advice.startswith(expected.advice)


def test_stored_runs_can_be_planned_for(oloproof):
    arguments = on_disk(PROMISING, policy(BETTER))
    oloproof("scores", "import", *arguments)
    stored = oloproof("plan", "before", "after", *arguments[2:])
    assert (stored.code, stored) == (0, oloproof("plan", *arguments))


@pytest.mark.parametrize(
    "rule", [BETTER, BETTER | {"direction": "max"}, {"min": 0.7}, {"max": 0.9}]
)
def test_the_detectable_effect_needs_todays_cases(rule):
    needed = plan_for(PROMISING, rule, effect=plan_for(PROMISING, rule).detectable).cases_needed
    assert needed == pytest.approx(150, rel=0.1)


def test_more_power_needs_more_cases():
    sizes = [plan_for(PROMISING, power=p).cases_needed for p in (0.05, 0.5, 0.8, 0.95, 0.999)]
    assert sizes == sorted(set(sizes))
    assert "99.9% of the time" in plan_for(PROMISING, power=0.999).advice


@pytest.mark.parametrize(
    ("runs", "rule", "obstacle"),
    [
        (PROMISING[::-1], BETTER, "wrong_side"),
        (changes(5, 5, 5), BETTER, "wrong_side"),
        (PROMISING, {"kind": "equivalence", "margin": 0.05}, "wrong_side"),
        ((PROMISING[0], PROMISING[1][:40] + PROMISING[1][60:]), BETTER, "missing_cases"),
        ([rows([1] * 9 + [None])], {"min": 0.7, "max_missing_fraction": 0}, "missing_cases"),
        ([rows([0.4, 0.6 + 1e-9] * 5, (0, 1))], {"min": 0.5}, "too_small"),
    ],
)
def test_advice_says_when_more_cases_cannot_help(runs, rule, obstacle):
    found = plan_for(runs, rule)
    assert (found.obstacle, found.cases_needed) == (obstacle, None)
    assert "cannot help" in decided(runs, rule).advice


def test_a_count_of_failures_has_no_size_to_plan():
    assert plan_for(PROMISING, {"max_failures": 0}).obstacle == "no_goal"


def test_a_plan_reaches_the_rules_own_min_support():
    assert plan_for(PROMISING, BETTER | {"min_support": 5000}).cases_needed == 5000


def test_clusters_are_planned_as_clusters():
    found = plan_for(changes(2, 30, 8, cluster=[f"c{n // 2}" for n in range(40)]))
    assert (found.unit, found.have) == ("cluster", 20)


def test_an_effect_stops_at_the_end_of_the_scale():
    assert plan_for(PROMISING, {"min": 0.95}, effect="10%").effect == 1


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("--power", value) for value in ("0", "1", "80", "-1", "nan", "high")),
        *(("--effect", value) for value in ("5", "inf", "large", "", "5%")),
    ],
)
def test_a_bad_option_is_named(oloproof, option, value):
    runs = rows([2, 3], (1, 5)), rows([3, 3], (1, 5))
    result = oloproof("plan", *on_disk(runs, policy(BETTER)), option, value)
    assert result.code == 2
    assert option in result.err


EXTREMES = {
    "one case": ([0.2], [0.9]),
    "constant": ([0.5] * 30, [0.5] * 30),
    "constant gain": ([0.1] * 30, [0.3] * 30),
    "end to end": ([0] * 3, [1] * 3),
    "nothing paired": ([0.5, None], [None, 0.5]),
    "nothing scored": ([0.5, 1], [None, None]),
    "one outlier": ([0.5] * 200, [0.51] * 199 + [0]),
    "spread": tuple([random.Random(n + side).random() for n in range(0, 99, 2)] for side in (0, 1)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("data", EXTREMES)
@pytest.mark.parametrize("method", ["gaffke", "betting", "t"])
@pytest.mark.parametrize(("top", "level"), [(1, 0.95), (1e9, 0.9999)])
def test_extremes_give_finite_figures(data, method, top, level):
    runs = [rows([v and v * top for v in side], (0, top)) for side in EXTREMES[data]]
    rules = BETTER, {"kind": "equivalence", "margin": top / 20}, {"min": top / 4}
    settings = policy(
        *rules, interval=method, confidence_level=level, allow_approximate_methods=True
    )
    report = compare(*runs, policy=settings)
    results = report, plan(*runs, policy=settings), plan(*runs, policy=settings, effect=top / 100)
    for result in results:
        assert "NaN" not in json.dumps(result.model_dump(), allow_nan=False)
    assert "nan" not in report.render().lower()


def test_power_is_a_fraction_or_a_percentage(oloproof, example):
    def planned(power):
        arguments = ("before.csv", "after.csv", "--policy", "release.yaml", "--power", power)
        return oloproof("plan", *arguments).out

    assert planned("90%") == planned("0.9") != planned("0.8")


@pytest.mark.parametrize("figure", FIGURES, ids=lambda figure: figure.name)
def test_other_figures_than_a_mean_have_their_power(figure):
    assert 0.65 <= planned_and_passing(figure, 60)[1] <= 0.93


@pytest.mark.parametrize(
    ("rule", "shape"), [({"kind": "no_regression"}, "spread"), ({"max_regressions": 0}, "broken")]
)
def test_the_planned_tries_catch_the_drop(rule, shape):
    tries, caught = tries_and_catching(rule, 50, shape, pilots=2, trials=60)
    assert max(tries) <= 6
    assert caught >= 0.7


@pytest.mark.parametrize(("value", "direction"), [(1, "min"), (0, "max")])
def test_tries_are_planned_from_a_baseline_alone(value, direction):
    exact = {"kind": "no_regression", "direction": direction}
    settings = policy(exact, BETTER)
    found = plan(rows([[value] * 3] * 20), policy=settings)
    # Two steady cases break. With two tries a side that is a chance of 1/36, still over 2.5%.
    assert [rule.tries.if_broken for rule in found.rules] == [3]
    assert "r1" in found.notes[0]


def test_a_plan_needs_no_pilot(oloproof):
    printed = oloproof("plan", "--cases", 300, "--pass-rate", "80%", "--effect", "20%", "--json")
    exact, margin = json.loads(printed.out)["rules"]
    assert (exact["tries"]["if_spread"], margin["have"]) == (1, 300)
    found = plan(policy=policy({"min": 0.8}), cases=30, pass_rate=0.9).rules[0]
    assert found.cases_needed == plan_for([rows([1] * 27 + [0] * 3)], {"min": 0.8}).cases_needed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "or else both"),
        ({"cases": 30}, "or else both"),
        ({"baseline": PROMISING[0], "cases": 30, "pass_rate": 0.5}, "or else both"),
        ({"cases": 0, "pass_rate": 0.5}, "from 1 to"),
        ({"cases": 30, "pass_rate": 80}, "between 0 and 1"),
        ({"cases": 30, "pass_rate": 0.5, "policy": policy(BETTER | {"by": "x"})}, "needs a pilot"),
    ],
)
def test_what_cannot_be_planned_is_refused(options, message):
    with pytest.raises(OloproofError, match=message):
        plan(**{"policy": policy(BETTER)} | options)


def test_stages_are_suggested_and_then_planned_for():
    runs, staged = changes(45, 385, 70), policy(BETTER, stages=[60, 125, 250])
    assert plan(*runs, policy=policy(BETTER)).suggested_stages == staged["stages"]
    found, same_level = plan(*runs, policy=staged), policy(BETTER, confidence_level=0.965)
    assert found.rules == plan(*runs, policy=same_level).rules
    assert found.suggested_stages == []
    first = next_cases(runs[0], policy=staged, attempt="a")
    begun = runs[0], [row for row in runs[1] if row["case_id"] in first]
    assert "attempt" in plan(*begun, policy=staged).notes[0]
    partial = plan(*begun, policy=staged, attempt="a", effect=0.1).rules[0]
    assert (partial.have, partial.obstacle) == (60, None)


def test_each_group_and_statistic_is_named(oloproof):
    runs = [rows([[1, 1]] * 30 + [[0, 1]] * 10, tag_language=["en", "fr"] * 20)]
    rule = {"min": 0.5, "by": "language", "tries": "pass^2"}
    assert "pass^2 of m, where language is fr" in oloproof("plan", *on_disk(runs, policy(rule))).out
