"""Gaffke's bounds against references that share no code or method with them."""

from fractions import Fraction
from math import comb, prod

import numpy as np
import pytest
from scipy.special import betaincinv

from oloproof_core import Tally
from oloproof_plugins.intervals.gaffke import oloproof_interval as gaffke

LEVELS = [0.5, 0.95, 0.9999, 1 - 1e-7]


def tally(counts, low=0, high=1):
    values, weights = np.array(sorted(counts.items()), dtype=float).T
    return Tally(values, weights, low, high)


@pytest.mark.parametrize(
    ("counts", "low", "high", "level", "lower", "upper"),
    [
        ({0.6: 1}, 0, 1, 0.95, 0.015, 0.99),
        ({0: 6, 1: 54}, 0, 1, 0.95, 0.794942, 0.962409),
        ({1: 30}, 0, 1, 0.95, 0.884297, 1),
        ({0: 150}, -1, 1, 0.95, -0.024293, 0.024293),
        ({-1: 13, 0: 116, 1: 21}, -1, 1, 0.95, -0.029676, 0.136336),
        ({-1: 13, 0: 116, 1: 21}, -1, 1, 0.99, -0.054387, 0.161626),
        ({1: 5}, -1, 1, 0.95, -0.043648, 1),
        ({1: 6}, -1, 1, 0.95, 0.081484, 1),
        ({1: 2, 2: 5, 3: 11, 4: 24, 5: 18}, 1, 5, 0.95, 3.515514, 4.116610),
        ({-2: 6, -1: 28, 0: 100, 1: 52, 2: 14}, -4, 4, 0.95, 0.050451, 0.345666),
        ({-1: 49000, 0: 900000, 1: 51000}, -1, 1, 0.95, 0.001379, 0.002621),
    ],
)
def test_reference_values(counts, low, high, level, lower, upper):
    interval = gaffke(tally(counts, low, high), level)
    assert interval[:2] == pytest.approx((lower, upper), abs=1e-6)


@pytest.mark.parametrize("level", LEVELS)
def test_pass_fail_is_clopper_pearson(level):
    sizes = [0.3, 1, 2, 3, 8, 23, 86, 214, 810.5, 1e4, 1e6]
    miss = (1 - level) / 2
    for passed in sizes:
        for failed in sizes:
            lower, upper, _ = gaffke(tally({0: failed, 1: passed}), level)
            assert lower == pytest.approx(betaincinv(passed, failed + 1, miss), rel=1e-6, abs=0)
            assert 1 - upper == pytest.approx(betaincinv(failed, passed + 1, miss), rel=1e-6)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.99])
@pytest.mark.parametrize("unchanged", [1, 100, 10**6])
def test_excludes_zero_exactly_when_mcnemar_rejects(level, unchanged):
    for worse in range(10):
        for better in range(worse, 26):
            changed = worse + better
            p_value = 2 * sum(comb(changed, k) for k in range(worse + 1)) / 2**changed
            counts = {v: c for v, c in {-1: worse, 0: unchanged, 1: better}.items() if c}
            assert (gaffke(tally(counts, -1, 1), level).lower > 0) == (p_value < 1 - level)


def exact_chance_below(t, values):
    """The Dirichlet mean of distinct values has a B-spline for its density."""
    t, knots = Fraction(t), [Fraction(value) for value in values]
    return sum(
        (t - knot) ** (len(knots) - 1) / prod(other - knot for other in knots if other != knot)
        for knot in knots
        if knot < t
    )


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    "values",
    [
        [0.3],
        [0.2, 0.9],
        [1e-9, 1 - 1e-9],
        [*(0.001 + 1e-7 * np.arange(25)), 0.99],
        [0.01, *(0.9 + 1e-5 * np.arange(25))],
        1e-12 * np.arange(1, 15),
        1 - 1e-12 * np.arange(1, 15),
        np.geomspace(1e-10, 0.9, 20),
        np.random.default_rng(1).random(30),
    ],
)
def test_matches_exact_arithmetic(values, level):
    lower, upper, _ = gaffke(Tally.of(values, 0, 1), level)
    miss = (1 - level) / 2
    assert float(exact_chance_below(lower, [0, *values])) == pytest.approx(miss, rel=1e-6)
    # Next to 1, one step of a float can change the chance by more than the tolerance.
    nearer, farther = (1 - exact_chance_below(upper + d, [*values, 1]) for d in (-1e-15, 1e-15))
    assert farther <= miss * (1 + 1e-6) and nearer >= miss * (1 - 1e-6)


@pytest.mark.parametrize(
    "counts",
    [
        {0.001: 1e9, 1: 1},
        {0.1: 135, 0.48: 1, 0.54: 4},
        {0.5: 3.4, 0.999: 1.5, 0.9999: 107.3},
        {1e-6: 800, 0.002: 17, 0.03: 0.2},
    ],
)
def test_matches_dirichlet_draws(counts):
    lower, upper, _ = gaffke(tally(counts), 0.9)
    weights = np.random.default_rng(1).dirichlet([*counts.values(), 1], 200_000)
    assert np.mean(weights @ [*counts, 0] < lower) == pytest.approx(0.05, abs=0.002)
    assert np.mean(weights @ [*counts, 1] > upper) == pytest.approx(0.05, abs=0.002)
