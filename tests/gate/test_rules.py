"""Each rule's states and reasons, and the options that any rule may add."""

import pytest

from gate.support import BETTER, changes, decided, policy, rows
from oloproof_core import compare

UP, DOWN, FLAT, NOISY = changes(0, 30, 30), changes(30, 30, 0), changes(0, 60, 0), changes(9, 9, 9)
NO_WORSE = {"kind": "non_inferiority", "margin": 0.1}
SAME = {"kind": "equivalence", "margin": 0.1}
UNDECIDED = "INSUFFICIENT_EVIDENCE"


def passing(passed, failed, missing=0, **columns):
    return [rows([1] * passed + [0] * failed + [None] * missing, **columns)]


TABLE = [
    (UP, BETTER, "PASS", "difference_above_zero"),
    (DOWN, BETTER, "FAIL", "difference_below_zero"),
    (FLAT, BETTER, UNDECIDED, "interval_overlaps_zero"),
    (FLAT, NO_WORSE, "PASS", "lower_bound_above_margin"),
    (DOWN, NO_WORSE, "FAIL", "upper_bound_below_margin"),
    (NOISY, NO_WORSE, UNDECIDED, "interval_overlaps_margin"),
    (FLAT, SAME, "PASS", "interval_within_margins"),
    (UP, SAME, "FAIL", "interval_outside_margins"),
    (DOWN, SAME, "FAIL", "interval_outside_margins"),
    (NOISY, SAME, UNDECIDED, "interval_overlaps_margins"),
    (passing(58, 2), {"min": 0.8}, "PASS", "lower_bound_meets_minimum"),
    (passing(30, 30), {"min": 0.8}, "FAIL", "upper_bound_below_minimum"),
    (passing(54, 6), {"min": 0.8}, UNDECIDED, "interval_overlaps_threshold"),
    (passing(2, 58), {"max": 0.2}, "PASS", "upper_bound_meets_maximum"),
    (passing(30, 30), {"max": 0.2}, "FAIL", "lower_bound_above_maximum"),
    (passing(6, 54), {"max": 0.2}, UNDECIDED, "interval_overlaps_threshold"),
    (passing(8, 1, 1), {"max_failures": 2}, "PASS", "observed_failures_within_limit"),
    (passing(7, 3, 1), {"max_failures": 2}, "FAIL", "observed_failures_exceed_limit"),
    (passing(8, 2, 1), {"max_failures": 2}, UNDECIDED, "missing_could_change_outcome"),
]
every_row = pytest.mark.parametrize(
    ("runs", "rule", "state", "reason"), TABLE, ids=[row[-1] for row in TABLE]
)


@every_row
def test_state_reason_and_exit_status(gated, runs, rule, state, reason):
    report = gated(runs, policy(rule))
    assert (report.decisions[0].state, report.decisions[0].reason) == (state, reason)
    assert report.gate.exit_code == {"PASS": 0, "FAIL": 1, UNDECIDED: 3}[state]


@every_row
@pytest.mark.parametrize("said_by", ["file", "policy", "direction"])
def test_lower_is_better_turns_comparisons_and_not_run_rules(runs, rule, state, reason, said_by):
    if "max_failures" in rule:
        runs = [
            [row | {"passed": {True: False, False: True}.get(row["passed"])} for row in runs[0]]
        ]
    runs = [
        [row | {"better": "lower"} for row in run] if said_by == "file" else run for run in runs
    ]
    settings = {"metrics": {"m": {"better": "lower"}}} if said_by == "policy" else {}
    rule = rule | ({"direction": "max"} if said_by == "direction" else {})
    report = compare(*runs[::-1], policy=policy(rule, **settings))
    decision, metric = report.decisions[0], report.metrics[0]
    assert (decision.state, decision.reason, metric.better) == (state, reason, "lower")
    assert (decision.lower, decision.upper) == (metric.lower, metric.upper)


@pytest.mark.parametrize(
    ("in_file", "in_policy", "directions"),
    [
        ("higher", "lower", [None]),
        ("lower", "higher", [None]),
        ("lower", None, ["min"]),
        (None, "higher", ["max"]),
        (None, None, ["min", "max"]),
    ],
)
def test_directions_may_not_contradict(refused, in_file, in_policy, directions):
    rules = [BETTER | {"direction": direction} for direction in directions]
    settings = policy(*rules, metrics={"m": {"better": in_policy}})
    assert "contradicts" in refused(changes(1, 1, 1, better=in_file), settings)


def test_a_bound_on_the_threshold_passes_a_run_rule_and_no_comparison():
    run, pair = compare(*passing(54, 6)).metrics[0], compare(*NOISY).metrics[0]
    assert decided(passing(54, 6), {"min": run.lower}).state == "PASS"
    assert decided(passing(54, 6), {"max": run.upper}).state == "PASS"
    assert decided(passing(54, 6), {"min": run.upper}).state == UNDECIDED
    assert decided(NOISY, NO_WORSE | {"margin": -pair.lower}).state == UNDECIDED


@pytest.mark.parametrize(
    "rule",
    [
        *(NO_WORSE | {"margin": margin} for margin in (5, 1, "100%", -0.1, "inf", "nan", True)),
        *(SAME | {"margin": margin} for margin in (0, 1)),
        *({key: value} for key in ("min", "max") for value in (80, 1, 0, -1)),
        {"min": 0.1, "max": 0.9},
        {"max_failures": 60},
        {"max_failures": -1},
        {"max_failures": 0.5},
    ],
    ids=str,
)
def test_an_impossible_rule_is_an_error_with_its_line(refused, rule):
    assert "policy.yaml, line" in refused(FLAT, policy(rule))


def test_failures_are_not_counted_on_a_score(refused):
    assert "is a score. A rule for it" in refused(
        [rows([1, 2], (1, 5))], policy({"max_failures": 0})
    )


@pytest.mark.parametrize(("written", "margin"), [("7%", 0.07), ("2.9 %", 0.029), ("0.07", 0.07)])
def test_a_percentage_is_exactly_its_fraction(written, margin):
    assert decided(FLAT, NO_WORSE | {"margin": written}).goal == (-margin, None)


def test_a_percentage_is_refused_on_another_scale(refused):
    assert "ambiguous" in refused([rows([70, 90], (0, 100))], policy({"min": "80%"}))


def test_run_rules_judge_the_candidate_with_the_baselines_other_cases_missing():
    runs = rows([0] * 10), rows([1] * 9)
    decision = decided(runs, {"max_failures": 0})
    assert (decision.reason, decision.missing) == ("missing_could_change_outcome", 1)
    assert decided(runs, {"max_failures": 1}).state == "PASS"


def test_a_case_fails_once_however_many_of_its_tries_do():
    run = [rows([[0, 0, 1], [1, 1, 1], [1, 1, 1], [1, None, 1]])]
    states = [decided(run, {"max_failures": limit}).state for limit in range(3)]
    assert states == ["FAIL", UNDECIDED, "PASS"]


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ({"min_support": 97}, "lower_bound_meets_minimum"),
        ({"min_support": 98}, "insufficient_support"),
        ({"max_missing_fraction": "3%"}, "lower_bound_meets_minimum"),
        ({"max_missing_fraction": 0.029}, "missingness_exceeds_policy"),
        ({"requires_manual_review": True}, "policy_requires_review"),
        ({"requires_manual_review": True, "min": 0.95}, "interval_overlaps_threshold"),
        ({"requires_manual_review": True, "min": None, "max": 0.5}, "lower_bound_above_maximum"),
    ],
    ids=str,
)
def test_options_of_any_rule(gated, option, reason):
    assert gated(passing(97, 0, 3), policy({"min": 0.5} | option)).decisions[0].reason == reason


def test_each_rule_reads_its_own_slice(gated):
    rules = [BETTER | {"cases": cases} for cases in ("^q0[0-2]", "^q0[3-5]", None)]
    decisions = gated(changes(30, 0, 30), policy(*rules)).decisions
    assert [(d.state, d.support) for d in decisions] == [
        ("FAIL", 30),
        ("PASS", 30),
        (UNDECIDED, 60),
    ]


def test_a_pattern_finds_an_id_however_its_accents_are_written():
    run = [rows([1, 0], ids=["caf\u00e9", "tea"])]
    assert decided(run, {"min": 0.5, "cases": "cafe\u0301"}).support == 1


@pytest.mark.parametrize(
    ("pattern", "why"),
    [("(", "not a valid"), ("*", "not a valid"), ("(?=q)", "look-around"), ("^z", "no case")],
)
def test_a_bad_pattern_is_an_error_with_its_line(refused, pattern, why):
    for key, settings in (
        ("rules[0].cases", policy(BETTER | {"cases": pattern})),
        ("cluster_by", policy(BETTER, cluster_by=pattern)),
    ):
        message = refused(FLAT, settings)
        assert all(part in message for part in ("policy.yaml, line", key, why))
