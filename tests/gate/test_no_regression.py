"""The rules for small suites, against enumeration and the reference values."""

import random
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from scipy import stats

from gate.support import changes, decided, policy, rows
from oloproof_core import OloproofError, compare

RULE = {"kind": "no_regression"}


def chance(runs, **settings):
    return decided(runs, RULE, **settings).figures["chance"]


def enumerated(before, after):
    sums = [
        [sum(part) for part in combinations(first + second, len(second))]
        for first, second in zip(before, after, strict=True)
    ]
    seen = sum(map(sum, after))
    return np.mean([sum(way) <= seen + 1e-9 for way in product(*sums)])


@pytest.mark.parametrize(
    ("broken", "tries", "expected", "reason"),
    [
        (1, 5, 0.003968, "drop_beyond_noise"),
        (1, 3, 0.05, "no_drop_shown"),
        (2, 3, 0.0025, "drop_beyond_noise"),
    ],
)
def test_reference_chances(gated, broken, tries, expected, reason):
    runs = rows([[1] * tries] * 30), rows([[0] * tries] * broken + [[1] * tries] * (30 - broken))
    decision = gated(runs, policy(RULE)).decisions[0]
    assert (decision.figures["chance"], decision.reason) == (pytest.approx(expected, 1e-4), reason)
    assert ("includes zero" in decision.explanation) == (reason == "drop_beyond_noise")
    assert ("could still hide" in decision.explanation) == (reason == "no_drop_shown")


@pytest.mark.parametrize(("worse", "better"), [(9, 2), (30, 30), (700, 640), (0, 7)])
def test_with_one_try_it_is_mcnemars_test(worse, better):
    expected = stats.binom.cdf(better, worse + better, 0.5)
    assert chance(changes(worse, 20, better)) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_it_matches_enumeration_on_verdicts_and_ratings(seed):
    draw = random.Random(seed)
    scale, steps = draw.choice([(None, (0, 1)), ((1, 5), range(1, 6)), ((0, 1), (0, 0.25, 0.5))])
    before, after = ([draw.choices(steps, k=draw.randint(1, 3)) for _ in range(4)] for _ in "ab")
    runs = rows(before, scale), rows(after, scale)
    assert chance(runs, tries_per_case="as_given") == pytest.approx(enumerated(before, after))


def test_a_cluster_is_permuted_by_whole_tries():
    before, after = [[1, 1, 1]] * 6, [[0, 1, 0]] * 6
    runs = [rows(side, cluster=list("aaabbb")) for side in (before, after)]
    assert chance(runs) == pytest.approx(enumerated([[3, 3, 3]] * 2, [[0, 3, 0]] * 2))


@pytest.mark.parametrize("cases", [40, 6000])
def test_scores_on_a_grid_give_about_the_normal_chance(cases):
    draw = np.random.default_rng(1)
    level = draw.uniform(0.3, 0.7, (cases, 1))
    before, after = (level + draw.normal(0, 0.04, (cases, 3)) for _ in "ab")
    after += (before - after).mean() - 2 * 0.04 * np.sqrt(2 / 3 / cases)
    runs = [rows(side.tolist(), (0, 1)) for side in (before, after)]
    assert 0.006 < chance(runs) < 0.06


def test_an_unchanged_system_rarely_fails():
    draw, failed = np.random.default_rng(0), 0
    for _ in range(150):
        runs = [rows(draw.beta(2, 5, (12, 2)).tolist(), (0, 1)) for _ in "ab"]
        failed += decided(runs, RULE).state == "FAIL"
    assert failed <= 8


def test_lower_is_better():
    assert decided(changes(0, 20, 9, better="lower"), RULE).state == "FAIL"
    assert decided(changes(9, 20, 0, better="lower"), RULE).state == "PASS"


def test_it_never_passes_where_it_could_not_fail():
    assert decided([rows([1] * 5), rows([1] * 5)], RULE).reason == "too_few_cases_to_fail"
    assert decided([rows([1] * 6), rows([1] * 6)], RULE).state == "PASS"
    assert decided([rows([0] * 3), rows([0] * 3)], RULE).state == "PASS"


def test_missing_tries_cannot_hide_a_drop():
    runs = rows([1] * 30), rows([None] * 6 + [1] * 24)
    assert decided(runs, RULE).reason == "missing_could_change_outcome"
    assert decided([runs[0], rows([None] * 2 + [1] * 28)], RULE).state == "PASS"


def test_the_decisions_of_one_rule_share_their_chance_of_a_false_alarm():
    def criteria(*worse):
        pairs = [changes(count, 30, 0) for count in worse]
        return [
            [row | {"criterion": f"m{n}"} for n, pair in enumerate(pairs) for row in pair[side]]
            for side in (0, 1)
        ]

    def states(*worse):
        return [d.state for d in compare(*criteria(*worse), policy=every).decisions]

    every = policy(RULE | {"metric": "*"})
    assert states(6, 0) == ["PASS", "PASS"]
    assert states(7, 0) == ["FAIL", "PASS"]
    assert states(6, 7) == ["FAIL", "FAIL"]
    before, after = criteria(0, 0)
    with pytest.raises(OloproofError, match="in one file only"):
        compare(before, [row for row in after if row["criterion"] == "m0"], policy=every)


def test_a_regression_is_worse_on_every_try(gated):
    before = [[1] * 10, [1] * 9 + [0], [0] * 10, [1] * 10, [1] * 10]
    after = [[0] * 3, [0] * 3, [1] * 3, [1, 0, 1], [1] * 3]
    report = gated(
        [rows(before), rows(after)], policy({"max_regressions": 0}, {"max_regressions": 1})
    )
    assert [d.reason for d in report.decisions] == [
        "regressions_exceed_limit",
        "regressions_within_limit",
    ]
    cases = report.metrics[0].cases
    listed = [[(c.case_id, c.text) for c in some.cases] for some in (cases.broken, cases.fixed)]
    assert listed == [[("q000", "10 of 10 → 0 of 3")], [("q002", "0 of 10 → 3 of 3")]]
    assert [case.case_id for case in cases.flaky.cases] == ["q001", "q003"]
    assert cases.broken_by_noise == pytest.approx(1 / 286)


def test_regressions_with_a_margin_and_with_missing_tries():
    runs = rows([0.8, 0.8, 0.8], (0, 1)), rows([0.7, 0.6, 0.9], (0, 1))
    assert decided(runs, {"max_regressions": 0, "margin": 0.1}).figures["observed"] == 1
    unsure = decided([rows([1, 1]), rows([None, 1])], {"max_regressions": 0})
    assert unsure.reason == "missing_could_change_outcome"


def test_a_suite_may_grow():
    runs, rule = (
        (rows([1] * 200), rows([1] * 200 + [0] * 20)),
        {"kind": "non_inferiority", "margin": 0.05},
    )
    assert "new_cases: leave_out" in decided(runs, rule).advice
    report = compare(*runs, policy=policy(rule, {"max_failures": 5}, new_cases="leave_out"))
    assert [decision.state for decision in report.decisions] == ["PASS", "FAIL"]
    assert (report.metrics[0].new_cases, report.metrics[0].new_ids[0]) == (20, "q200")
    assert decided(runs[::-1], rule, new_cases="leave_out").missing == 20


def test_a_run_rule_may_read_a_criterion_that_only_the_candidate_has():
    before, after = changes(0, 40, 0)
    after += [row | {"criterion": "new", "passed": False} for row in after]
    report = compare(before, after, policy=policy({"metric": "new", "min": 0.5}))
    assert (report.decisions[0].state, report.not_compared) == ("FAIL", ["new"])
    for reporter in ("text", "markdown", "html", "junit"):
        assert "new" in report.render(reporter)
    with pytest.raises(OloproofError, match="in one file only"):
        compare(after, before, policy=policy({"metric": "new", "min": 0.5}))


def taubench(real_data, *trials):
    tables = (pl.read_csv(real_data / f"taubench/trial{n}.csv") for n in trials)
    return pl.concat(table.with_columns(repeat=n) for n, table in enumerate(tables))


def test_no_split_of_a_real_agents_trials_is_a_regression(real_data):
    found = {}
    for first in combinations(range(4), 2):
        runs = taubench(real_data, *first), taubench(real_data, *{0, 1, 2, 3} - set(first))
        found[first] = decided(runs, RULE | {"metric": "task_solved"})
    assert {decision.state for decision in found.values()} == {"PASS"}
    assert found[0, 1].figures["chance"] == pytest.approx(0.426681, abs=1e-6)


def test_a_real_agents_reliability(real_data):
    run, rule = [taubench(real_data, 0, 1, 2, 3)], {"metric": "task_solved", "min": 0.5}
    tries = "pass^1", "pass^2", "pass^3", "pass^4", "pass@4"
    found = [decided(run, rule | {"tries": each}).estimate for each in tries]
    assert found == pytest.approx([0.42, 0.273333, 0.22, 0.2, 0.72], abs=1e-6)


def test_unequal_tries_in_a_cluster_cannot_hide_a_drop():
    def run(broken):
        tries = [[int(n % 4 == 0 or n >= broken)] * (5 if n % 4 else 1) for n in range(40)]
        return rows(tries, cluster=[f"c{n // 4}" for n in range(40)])

    assert decided([run(0), run(20)], RULE, tries_per_case="as_given").state != "PASS"
    assert decided([run(0), run(0)], RULE, tries_per_case="as_given").state == "PASS"


def test_it_needs_no_guaranteed_interval():
    assert decided(changes(9, 20, 0), RULE, interval="t").state == "FAIL"


def test_cases_that_were_never_run_are_missing_for_a_new_criterion():
    before = rows([1] * 500)
    after = before[:60] + [row | {"criterion": "new"} for row in before[:60]]
    decision = decided([before, after], {"metric": "new", "min": 0.9})
    assert (decision.state, decision.missing) == ("INSUFFICIENT_EVIDENCE", 440)


def test_one_metric_can_exclude_cases_that_the_others_keep():
    runs = [run + [row | {"criterion": "n"} for row in run] for run in changes(1, 9, 0)]
    settings = policy({"metric": "*", "max_regressions": 0}, metrics={"n": {"exclude": ["q000"]}})
    report = compare(*runs, policy=settings)
    assert [decision.state for decision in report.decisions] == ["FAIL", "PASS"]
    assert report.policies[0].excluded_ids == ["q000"]
