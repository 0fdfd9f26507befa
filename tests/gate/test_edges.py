"""Verdicts at the edges: on a bound, between stages, and where the tries are uneven."""

import math
from itertools import combinations, product
from statistics import fmean

import pytest
from scipy import stats

from gate.support import BETTER, changes, decided, policy, rows
from oloproof_core import OloproofError, compare, next_cases

UNDECIDED = "INSUFFICIENT_EVIDENCE"
NO_WORSE = {"kind": "non_inferiority", "margin": 0.1}
SAME = {"kind": "equivalence", "margin": 0.1}
NO_DROP = {"kind": "no_regression"}
AMOUNT = (0, math.inf)
UP, DOWN = changes(0, 30, 30), changes(30, 30, 0)


def test_one_rule_is_enough_for_a_warning():
    report = compare(*UP, policy=policy(BETTER, {"min": 0.99}, warn_on=[UNDECIDED]))
    assert [decision.state for decision in report.decisions] == ["PASS", UNDECIDED]
    assert (report.gate.outcome, report.gate.exit_code) == ("WARN", 0)


def test_a_bound_that_touches_the_margin_neither_passes_nor_fails():
    gain, loss = compare(*UP).metrics[0], compare(*DOWN).metrics[0]
    touching = [
        *((UP, SAME | {"margin": bound}) for bound in gain.bounds),
        *((DOWN, SAME | {"margin": -bound}) for bound in loss.bounds),
        (DOWN, NO_WORSE | {"margin": -loss.upper}),
    ]
    assert [decided(*each).state for each in touching] == [UNDECIDED] * 5


def test_a_lower_bound_on_the_maximum_is_no_failure():
    run = DOWN[1:]
    assert decided(run, {"max": compare(*run).metrics[0].lower}).state == UNDECIDED


def test_exactly_no_change_is_neither_better_nor_worse():
    decision = decided([rows([2] * 20, AMOUNT)] * 2, BETTER)
    assert (decision.bounds, decision.state) == ((0, 0), UNDECIDED)


@pytest.mark.parametrize(("rule", "goal"), [(NO_WORSE, (-0.1, None)), (SAME, (-0.1, 0.1))])
def test_a_sure_loss_that_may_be_within_the_margin_is_no_failure(rule, goal):
    decision = decided(changes(10, 90, 0), rule)
    assert decision.lower < -0.1 < decision.upper < 0
    assert (decision.state, decision.goal) == (UNDECIDED, goal)


def test_a_margin_may_be_zero():
    assert decided(UP, NO_WORSE | {"margin": 0}).state == "PASS"


@pytest.mark.parametrize("limit", ["max_failures", "max_regressions"])
def test_a_limit_must_be_under_the_number_of_cases_with_the_missing_ones(limit):
    runs = rows([1] * 10), rows([1] * 8 + [None] * 2)
    assert decided(runs, {limit: 9}).state == "PASS"
    with pytest.raises(OloproofError, match="under the 10 cases"):
        decided(runs, {limit: 10})


@pytest.mark.parametrize("margin", [-1, 4])
def test_a_regressions_margin_must_fit_the_scale(margin):
    runs = rows([5, 5], (1, 5)), rows([1, 1], (1, 5))
    with pytest.raises(OloproofError, match="from 0 to under 4"):
        decided(runs, {"max_regressions": 0, "margin": margin})


def test_fewer_tries_of_an_amount_are_not_lost_tries():
    runs = rows([[2, 2, 2]] * 40, AMOUNT), rows([2] * 40, AMOUNT)
    assert decided(runs, NO_WORSE | {"margin": "10%"}).state == "PASS"


def test_a_larger_share_of_an_amounts_tries_lost_waits_for_review():
    runs = rows([2] * 40, AMOUNT), rows([[2, 2, None]] + [[2, 2, 2]] * 39, AMOUNT)
    assert decided(runs, NO_WORSE | {"margin": "10%"}).reason == "total_changes_outcome"


def first_stage(*rules, **settings):
    """The report on a candidate that has passed each case of the first of two stages."""
    before, staged = rows([n % 2 for n in range(120)]), policy(*rules, stages=[40], **settings)
    first = next_cases(before, policy=staged, attempt="a")
    return compare(before, rows([1] * 40, ids=first), policy=staged, attempt="a")


def test_a_rule_short_of_support_waits_for_the_next_stage():
    report = first_stage(BETTER | {"min_support": 100}, block_on=["FAIL"])
    decision = report.decisions[0]
    assert (decision.by_scores, decision.reason) == ("PASS", "insufficient_support")
    assert (report.stage.settled, report.gate.exit_code) == (False, 3)


def test_an_undecided_rule_waits_for_the_next_stage_though_another_has_passed():
    report = first_stage(BETTER, {"min": 0.99}, block_on=["FAIL"])
    assert [decision.state for decision in report.decisions] == ["PASS", UNDECIDED]
    assert (report.stage.settled, report.gate.exit_code) == (False, 3)


def test_no_stage_is_run_for_want_of_a_validated_judge():
    report = first_stage(BETTER, require_validated_evaluators=True)
    assert (report.stage.settled, report.gate.exit_code) == (True, 3)


def test_an_unvalidated_judge_is_named_before_the_last_stage():
    report = first_stage(NO_DROP, require_validated_evaluators=True)
    assert report.decisions[0].reason == "evaluator_not_validated"


@pytest.mark.parametrize(("warn_on", "settled", "code"), [([], True, 1), (["FAIL"], False, 3)])
def test_only_a_failure_that_blocks_ends_the_stages(warn_on, settled, code):
    report = first_stage({"max": 0.5}, {"min": 0.99}, warn_on=warn_on)
    assert [decision.state for decision in report.decisions] == ["FAIL", UNDECIDED]
    assert (report.stage.settled, report.gate.exit_code) == (settled, code)


def test_a_policy_without_stages_reads_the_whole_suite_beside_one_with_them():
    before, staged = rows([n % 2 for n in range(120)]), policy(BETTER, stages=[40])
    after = rows([1] * 40, ids=next_cases(before, policy=staged, attempt="a"))
    report = compare(before, after, policy=[policy(BETTER), staged], attempt="a")
    assert [(d.state, d.missing) for d in report.decisions] == [(UNDECIDED, 80), ("PASS", 0)]


def test_a_group_that_fails_gives_back_its_share_of_false_alarms():
    runs = changes(10, 6, 0, tag_topic=["a"] * 10 + ["b"] * 6)
    decisions = compare(*runs, policy=policy(NO_DROP | {"by": "topic"})).decisions
    assert [decision.state for decision in decisions] == ["FAIL", "PASS"]


@pytest.mark.parametrize(
    ("after", "reason"),
    [(0, "drop_beyond_noise"), (None, "missing_could_change_outcome"), (1, "no_drop_shown")],
)
def test_a_chance_equal_to_the_allowed_one_is_a_drop(after, reason):
    # Four cases all break by chance one time in 16, which is half of 1 - 0.875.
    runs = rows([1] * 4 + [0]), rows([after] * 4 + [0])
    assert decided(runs, NO_DROP, confidence_level=0.875).reason == reason


def test_a_baseline_with_one_failure_can_still_be_too_small():
    assert decided([rows([1, 1, 0])] * 2, NO_DROP).reason == "too_few_cases_to_fail"


def chance(before, after, scale=None, **columns):
    runs = rows(before, scale, **columns), rows(after, scale, **columns)
    return decided(runs, NO_DROP, tries_per_case="as_given").figures["chance"]


def enumerated(before, after):
    """The share of ways to deal each case's tries that leave the candidate so low a total."""
    pairs = zip(before, after, strict=True)
    sums = [[sum(part) for part in combinations(old + new, len(new))] for old, new in pairs]
    return fmean(sum(way) <= sum(map(sum, after)) + 1e-9 for way in product(*sums))


def test_a_cluster_has_as_many_tries_as_its_case_with_the_fewest():
    before = [[1, 1], [1, 1, 0], [1, 1, 1], [1, 1, 1]]
    after = [[0, 1], [0, 0, 1], [0, 1, 0], [1, 0, 0]]
    expected = enumerated([[2, 2], [2, 2, 2]], [[0, 1], [1, 1, 0]])
    assert chance(before, after, cluster=list("aabb")) == pytest.approx(expected)


def test_clusters_with_no_scored_pair_decide_nothing():
    runs = [rows([value] * 12, cluster=list("aabbccddeeff")) for value in (1, None)]
    assert decided(runs, NO_DROP).reason == "missing_could_change_outcome"


@pytest.mark.parametrize(("low", "step"), [(0, 1), (0, 0.25), (0, 1e-9), (0, 1000), (1e13, 1)])
def test_ratings_give_the_exact_chance_in_any_unit(low, step):
    before = [[3 + drop] for drop in (1, 2, 3, 1, -2, 3, -1, 2, -3, 1)] + [[2, 0]]
    after = [[3]] * 10 + [[0, 0]]
    scaled = ([[low + step * value for value in case] for case in side] for side in (before, after))
    assert chance(*scaled, (low, low + 6 * step)) == pytest.approx(enumerated(before, after))


def test_whole_marks_out_of_100_give_the_exact_chance():
    before = [[50 + drop] for drop in (41, 40, -39, 42, 43, -44, 38, 37, -1, 2)]
    after = [[50]] * 10
    assert chance(before, after, (0, 100)) == pytest.approx(enumerated(before, after))


@pytest.mark.parametrize("width", [1, 10**7])
def test_finely_graded_scores_give_nearly_the_exact_chance(width):
    drops = [(-1) ** (n % 4 == 0) * math.sqrt(n) / 8 for n in range(1, 13)]
    before, after = [[width * round(0.5 + drop, 7)] for drop in drops], [[width / 2]] * 12
    assert chance(before, after, (0, width)) == pytest.approx(enumerated(before, after), rel=0.05)


def test_drops_of_a_millionth_are_drops():
    assert chance([0.5] * 8, [0.5 - 1e-6] * 8, (0, 1)) == pytest.approx(0.5**8)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([[1, 1]] + [[0.4]] * 8, [[0, 1]] + [[0]] * 8),
        ([[1, 1], [0]] + [[0.6]] * 5, [[0, 1], [0.6]] + [[0]] * 5),
    ],
)
def test_whole_scores_in_some_cases_do_not_round_the_others(before, after):
    assert chance(before, after, (0, 1)) == pytest.approx(enumerated(before, after))


def test_a_few_large_changes_do_not_round_many_small_drops_away():
    # The two large changes cancel, so the small drops take the total under its middle.
    before, after = [0, 1] + [0.501] * 200, [1, 0] + [0.5] * 200
    assert chance(before, after, (0, 1)) == pytest.approx(0.25, abs=0.01)


def test_many_cases_with_uneven_tries_give_the_binomial_chance():
    # Each case has one failure in four tries. By chance it is the candidate's one time in four.
    before, after = [[1, 1, 1]] * 120 + [[1, 1, 0]] * 280, [0] * 120 + [1] * 280
    assert chance(before, after) == pytest.approx(stats.binom.sf(119, 400, 0.25))
