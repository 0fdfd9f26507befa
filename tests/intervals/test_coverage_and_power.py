"""Quick versions of the benchmarks."""

import pytest
from scipy.special import bdtr

from cases_needed import SCENARIOS, power
from coverage_of_intervals import (
    MISLEADING_RUNS,
    POPULATIONS,
    compared,
    exact_miss_rate,
    misled_rate,
    on_scored_pairs,
    simulated_miss_rate,
)
from interval_simulation import METHODS

guaranteed_methods = pytest.mark.parametrize("name", ["gaffke", "betting"])


def keeps_promise(miss_rate, trials):
    """Whether a bound that misses 2.5% of the time could plausibly miss this often."""
    misses = round(miss_rate * trials)
    return misses == 0 or bdtr(misses - 1, trials, 0.025) < 0.999


@guaranteed_methods
@pytest.mark.parametrize("cases", [1, 2, 6, 17, 50])
def test_paired_pass_fail_is_covered_exactly(name, cases):
    assert exact_miss_rate(METHODS[name], cases, steps=40) <= 0.025


@pytest.mark.parametrize("name", ["t", "bootstrap"])
def test_approximate_methods_are_caught_missing(name):
    assert exact_miss_rate(METHODS[name], 17, steps=40) > 0.5


@guaranteed_methods
@pytest.mark.parametrize("scores", POPULATIONS)
@pytest.mark.parametrize("cases", [1, 30, 2000])
def test_scores_are_covered(name, scores, cases):
    assert keeps_promise(simulated_miss_rate(METHODS[name], POPULATIONS[scores], [cases], 400), 400)


@pytest.mark.parametrize(("name", "holds"), [("betting", True), ("gaffke", False)])
def test_only_betting_survives_repeated_looks(name, holds):
    population = POPULATIONS["two-point: 0 or 1, evenly"]
    rate = simulated_miss_rate(METHODS[name], population, range(10, 301, 10), 2000)
    assert keeps_promise(rate, 2000) == holds


@guaranteed_methods
@pytest.mark.parametrize("runs", MISLEADING_RUNS)
def test_clusters_and_missing_values_mislead_only_the_usual_practice(name, runs):
    assert keeps_promise(misled_rate(compared, name, MISLEADING_RUNS[runs], 30), 30)
    assert not keeps_promise(misled_rate(on_scored_pairs, "t", MISLEADING_RUNS[runs], 30), 30)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_gaffke_has_its_power_near_the_target_size(scenario):
    # 80%, less two standard errors of this simulation.
    assert power(METHODS["gaffke"], scenario, round(scenario.target * 1.05), 1000) >= 0.775
