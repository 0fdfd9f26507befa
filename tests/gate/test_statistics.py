"""Quantiles, amounts, j of k and preferences, against plain references."""

import math
import random
from itertools import combinations
from statistics import fmean, median

import numpy as np
import pytest
from scipy import stats

from gate.support import BETTER, decided, policy, rows
from oloproof_core import OloproofError, Tally, compare, wording
from oloproof_plugins.intervals.gaffke import oloproof_interval

AMOUNT = (0, math.inf)
NO_DEARER = {"kind": "non_inferiority", "margin": "10%"}


def quantile(values, q, **columns):
    decision = decided([rows(values, AMOUNT, **columns)], {"quantile": q, "max": 1e9})
    return decision.lower, decision.upper


def preferred(*cases):
    return [
        {"case_id": f"q{number}", "criterion": "m", "repeat": order, "preferred": word}
        for number, words in enumerate(cases)
        for order, word in enumerate(words.split())
    ]


def test_reference_quantiles():
    values = list(range(1, 101))
    assert (quantile(values, 0.5), quantile(values, 0.95)) == ((40, 61), (90, 100))
    assert (quantile(values[:71], 0.95)[1], quantile(values[:72], 0.95)[1]) == (None, 72)


@pytest.mark.parametrize(("size", "q"), [(9, 0.5), (333, 0.1), (5000, 0.95), (5000, 0.5)])
def test_bounds_are_the_exact_order_statistics(size, q):
    ordered = [0, *np.sort(np.random.default_rng(size).lognormal(size=size)).tolist(), None]
    low, high = stats.binom.ppf([0.025, 0.975], size, q).astype(int)
    assert quantile(ordered[1:-1], q) == (ordered[low], ordered[high + 1])


@pytest.mark.parametrize("seed", range(8))
def test_tries_clusters_ties_and_blanks_match_a_plain_search(seed):
    draw = random.Random(seed)
    pool = [None, *(draw.choice([0, 1, 2, draw.expovariate(1)]) for _ in range(25))]
    cases, q = [draw.choices(pool, k=3) for _ in range(60)], draw.choice([0.3, 0.5, 0.8])

    def bound(t, end):
        shares = [fmean(end if v is None else v <= t for v in tries) for tries in cases]
        clusters = [fmean(shares[start : start + 2]) for start in range(0, 60, 2)]
        return oloproof_interval(Tally.of(clusters, 0, 1), 0.95)[end]

    candidates = sorted({0, *(v for tries in cases for v in tries if v is not None)})
    expected = [next((t for t in candidates if bound(t, end) >= q), None) for end in (1, 0)]
    assert list(quantile(cases, q, cluster=[f"c{n // 2}" for n in range(60)])) == expected


def test_the_typical_change_is_the_median_ratio():
    draw = np.random.default_rng(3)
    before = draw.lognormal(size=201)
    after = before * draw.lognormal(0.3, 0.3, 201)
    metric = compare(rows(before.tolist(), AMOUNT), rows(after.tolist(), AMOUNT)).metrics[0]
    ratios = np.sort(after / before) - 1
    assert (metric.kind, metric.movement, metric.score_max) == ("amount", "worse", None)
    assert (metric.estimate, metric.lower, metric.upper) == pytest.approx(ratios[[100, 86, 114]])
    total = next(measure for measure in metric.measures if measure.name == "total")
    assert total.change.estimate == pytest.approx(after.sum() / before.sum() - 1)


def test_more_baseline_tries_show_no_saving():
    draw = np.random.default_rng(0)
    before, after = (rows(draw.lognormal(0, 1.5, (400, k)).tolist(), AMOUNT) for k in (5, 1))
    lower, upper = compare(before, after).metrics[0].bounds
    assert lower < 0 < upper


def test_zeros():
    assert compare(rows([0] * 20, AMOUNT), rows([0] * 20, AMOUNT)).metrics[0].bounds == (0, 0)
    report = compare(rows([0] * 20, AMOUNT), rows([1] * 20, AMOUNT), policy=policy(NO_DEARER))
    assert (report.gate.exit_code, report.metrics[0].upper) == (1, None)


def test_an_amount_needs_no_judge_and_no_ceiling():
    runs = rows([1 + n / 50 for n in range(99)], AMOUNT), rows([1] * 99, AMOUNT)
    rules = NO_DEARER, BETTER, {"quantile": 0.95, "max": 3}, NO_DEARER | {"quantile": 0.9}
    report = compare(*runs, policy=policy(*rules, require_validated_evaluators=True))
    assert [decision.state for decision in report.decisions] == ["PASS"] * 4


@pytest.mark.parametrize("outlier", [500, None])
def test_the_total_holds_a_rule_that_the_typical_case_passes(outlier):
    decision = decided([rows([1] * 99, AMOUNT), rows([1] * 98 + [outlier], AMOUNT)], NO_DEARER)
    assert (decision.state, decision.reason) == ("MANUAL_REVIEW", "total_changes_outcome")


def test_two_quantiles_are_compared_at_their_far_ends():
    before, after = list(range(1, 101)), list(range(2, 202, 2))
    rule = BETTER | {"quantile": 0.5}
    low, high = stats.binom.ppf([0.0125, 0.9875], 100, 0.5) + np.array([0, 1])
    ratio = decided([rows(before, AMOUNT), rows(after, AMOUNT)], rule)
    assert ratio.bounds == pytest.approx((2 * low / high - 1, 2 * high / low - 1))
    difference = decided([rows(before, (0, 200)), rows(after, (0, 200))], rule)
    assert difference.bounds == (2 * low - high, 2 * high - low)
    assert difference.estimate == median(after) - median(before)


@pytest.mark.parametrize(
    ("written", "j", "k"), [("pass@3", 1, 3), ("pass^3", 3, 3), ("2 of 4", 2, 4)]
)
def test_j_of_k_matches_enumeration(written, j, k):
    draw = random.Random(j)
    cases = [draw.choices([0, 1], k=5) for _ in range(30)]
    expected = fmean(fmean(sum(some) >= j for some in combinations(tries, k)) for tries in cases)
    assert decided([rows(cases)], {"min": 0.5, "tries": written}).estimate == pytest.approx(
        expected
    )


def test_tries_short_of_k_are_missing():
    decision = decided([rows([[1, 1]] * 90)], {"min": 0.5, "tries": "pass^4"})
    assert (decision.state, decision.missing) == ("INSUFFICIENT_EVIDENCE", 90)


def test_a_higher_mean_cannot_hide_a_fall_in_reliability():
    runs = rows([[1] * 4, [0] * 4] * 40), rows([[1, 1, 1, 0]] * 80)
    report = compare(*runs, policy=policy(BETTER, BETTER | {"tries": "pass^4"}))
    assert [decision.state for decision in report.decisions] == ["PASS", "FAIL"]
    assert {m.name: m.change.estimate for m in report.metrics[0].measures} == {
        "pass@4": 0.5,
        "pass^4": -0.5,
    }


def test_one_file_of_preferences_is_a_comparison():
    run = preferred(
        *["candidate candidate"] * 70, *["baseline tie"] * 20, *["candidate baseline"] * 10
    )
    report = compare(run, policy=policy(BETTER, NO_DEARER))
    metric = report.metrics[0]
    assert (metric.estimate, metric.movement, report.gate.outcome) == (0.6, "better", "ALLOW")
    counts = metric.preferences
    assert (counts.wins, counts.ties, counts.losses, counts.orders_disagree) == (70, 10, 20, 30)


@pytest.mark.parametrize(
    ("runs", "rule", "shown"),
    [
        ([rows([1, 2], AMOUNT)], {"max": 3}, "quantile: 0.95"),
        ([rows([1, 2], AMOUNT)] * 2, {"kind": "no_regression"}, "margin: 10%"),
        ([rows([1, 2], AMOUNT)] * 2, NO_DEARER | {"margin": 0.1}, "10%"),
        ([rows([1, 2], AMOUNT)], {"quantile": 0.5, "max": "5%"}, "own units"),
        ([rows([1, 0])], {"quantile": 0.5, "min": 0.5}, "is pass/fail"),
        ([rows([1, 0], (0, 1))], {"tries": "pass@2", "min": 0.5}, "is a score"),
        ([rows([1, 0])], {"tries": "pass@2", "max_failures": 0}, "Remove `tries`"),
        ([rows([1, 0])], {"tries": "5 of 4", "min": 0.5}, "8 of 10"),
        ([preferred("tie", "tie")], {"min": 0.5}, "superiority"),
    ],
)
def test_a_rule_that_makes_no_sense_shows_one_that_does(runs, rule, shown):
    with pytest.raises(OloproofError, match=shown):
        decided(runs, rule)


def test_a_try_passes_when_it_has_the_good_outcome():
    runs = rows([[0] * 4] * 60, better="lower"), rows([[1, 1, 1, 0]] * 60, better="lower")
    report = compare(*runs, policy=policy(NO_DEARER | {"tries": "pass^4"}))
    assert (report.decisions[0].state, report.decisions[0].estimate) == ("FAIL", -1)
    assert [measure.candidate.estimate for measure in report.metrics[0].measures] == [1, 0]
    assert decided(runs[:1], {"min": 0.9, "tries": "pass^4"}).state == "PASS"


def test_a_margin_that_an_amount_could_never_lose_is_refused():
    runs = [rows([1, 2], AMOUNT, better="higher")] * 2
    with pytest.raises(OloproofError, match="never fail"):
        decided(runs, NO_DEARER | {"margin": "150%"})


def test_the_headline_names_a_large_rise_in_the_total():
    report = compare(rows([1] * 100, AMOUNT), rows([10] * 30 + [1] * 70, AMOUNT))
    assert "total of m rose" in wording.is_it_real(report)
