"""From the rules' states to the gate."""

import pytest

from gate.support import BETTER, changes, policy

UP, DOWN = changes(0, 30, 30), changes(30, 30, 0)
UNDECIDED = "INSUFFICIENT_EVIDENCE"
GIVING = {
    "PASS": BETTER,
    "FAIL": {"max": 0.5},
    UNDECIDED: {"min": 0.99},
    "MANUAL_REVIEW": BETTER | {"requires_manual_review": True},
}
CHECKED = {"require_validated_evaluators": True}


@pytest.mark.parametrize(
    ("states", "settings", "outcome", "code"),
    [
        (["PASS"], {}, "ALLOW", 0),
        (["PASS", UNDECIDED], {}, "BLOCK", 3),
        ([UNDECIDED, "MANUAL_REVIEW"], {}, "BLOCK", 4),
        ([*GIVING], {}, "BLOCK", 1),
        ([*GIVING], {"block_on": None}, "BLOCK", 1),
        ([*GIVING], {"warn_on": ["FAIL"]}, "BLOCK", 4),
        ([*GIVING], {"block_on": [UNDECIDED]}, "BLOCK", 3),
        ([*GIVING], {"block_on": []}, "ALLOW", 0),
        ([UNDECIDED], {"block_on": ["fail"]}, "ALLOW", 0),
        ([UNDECIDED], {"warn_on": [UNDECIDED]}, "WARN", 0),
        (["PASS"], {"warn_on": [UNDECIDED]}, "ALLOW", 0),
        (["FAIL", UNDECIDED], {"warn_on": [UNDECIDED]}, "BLOCK", 1),
    ],
    ids=str,
)
def test_only_blocking_states_set_the_status(gated, states, settings, outcome, code):
    report = gated(UP, policy(*(GIVING[state] for state in states), **settings))
    assert [decision.state for decision in report.decisions] == states
    assert (report.gate.outcome, report.gate.exit_code) == (outcome, code)


@pytest.mark.parametrize(
    "settings",
    [{"block_on": ["FAIL"], "warn_on": ["FAIL"]}, {"block_on": ["PASS"]}, {"block_on": "FAIL"}],
    ids=str,
)
def test_states_that_make_no_sense_are_refused(refused, settings):
    assert "_on" in refused(UP, policy(BETTER, **settings))


@pytest.mark.parametrize(
    ("runs", "settings", "code"),
    [
        (UP, {}, 3),
        (DOWN, {}, 3),
        (UP, {"block_on": ["FAIL"]}, 0),
        (DOWN, {"block_on": ["FAIL"]}, 3),
        (DOWN, {"warn_on": [UNDECIDED]}, 3),
        (DOWN, {"block_on": ["MANUAL_REVIEW"]}, 0),
    ],
)
def test_an_unvalidated_judge_decides_nothing_and_hides_no_regression(gated, runs, settings, code):
    report = gated(runs, policy(BETTER, **CHECKED, **settings))
    assert (report.decisions[0].reason, report.gate.exit_code) == ("evaluator_not_validated", code)


def test_a_deterministic_metric_needs_no_validation_and_may_name_no_judge(gated, refused):
    settings = policy(BETTER, **CHECKED, metrics={"m": {"deterministic": True}})
    assert "names a judge" in refused(changes(0, 30, 30, judge="model"), settings)
    assert gated(UP, settings).gate.exit_code == 0


def test_one_file_is_gated_by_its_run_rules(gated):
    report = gated(UP[1:], policy(BETTER, {"min": 0.9}))
    assert [d.rule for d in report.decisions] == ["r1"]
    assert ([d.rule for d in report.not_decided], report.gate.exit_code) == (["r0"], 0)


@pytest.mark.parametrize(
    ("runs", "settings"),
    [
        (UP, {}),
        (UP, policy()),
        (UP[1:], policy(BETTER, block_on=[])),
        (UP, policy(BETTER, interval="t", block_on=["FAIL"])),
    ],
)
def test_a_policy_that_can_decide_nothing_is_an_error(refused, runs, settings):
    assert "no rule can be decided" in refused(runs, settings)


def test_an_approximate_method_decides_only_when_allowed(gated):
    rules = BETTER, {"max_failures": 40}
    report = gated(UP, policy(*rules, interval="t"))
    assert [d.state for d in report.decisions] == [UNDECIDED, "PASS"]
    assert report.decisions[0].reason == "approximate_method_not_allowed"
    assert gated(DOWN, policy(*rules, interval="t", block_on=["FAIL"])).gate.exit_code == 3
    allowed = policy(*rules, interval="t", allow_approximate_methods=True)
    assert gated(UP, allowed).gate.exit_code == 0
    assert gated(UP, policy(*rules, interval="betting")).gate.exit_code == 0
