"""What holds for any tally."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interval_simulation import METHODS
from oloproof_core import Tally
from oloproof_plugins.intervals import _two_sided

every_method = pytest.mark.parametrize("name", ["gaffke", "betting", "t"])
guaranteed_methods = pytest.mark.parametrize("name", ["gaffke", "betting"])
seeded = settings(derandomize=True, deadline=None, max_examples=60)

levels = st.sampled_from([0.5, 0.8, 0.95, 0.9999, 1 - 1e-7])
counts = st.integers(1, 300) | st.floats(0.001, 1e9)
ranges = st.sampled_from([(0, 1), (-1, 1), (1, 5), (0, 1e9), (-1e-6, 1e-6), (0.1, 0.3)])


@st.composite
def tallies(draw, shares=None):
    low, high = draw(ranges)
    drawn = draw(st.lists(st.floats(0, 1) if shares is None else shares, min_size=1, max_size=8))
    values = np.unique(np.clip(low + np.array(drawn) * (high - low), low, high))
    return Tally(values, np.array([float(draw(counts)) for _ in values]), low, high)


@every_method
@settings(seeded, max_examples=200)
@given(tallies() | tallies(st.floats(1 - 1e-9, 1)) | tallies(st.floats(0, 1e-9)), levels)
def test_bounds_are_ordered_and_within_the_range(name, tally, level):
    lower, upper, guaranteed = METHODS[name](tally, level)
    assert tally.low <= lower <= upper <= tally.high
    assert guaranteed == (name != "t")


@every_method
@seeded
@given(tallies(), levels, st.sampled_from([-1, -1e9, 1e-6, 7]))
def test_mirrors_and_rescales_with_the_data(name, tally, level, factor):
    order = np.argsort(tally.values * factor)
    low, high = sorted([tally.low * factor, tally.high * factor])
    scaled = Tally(tally.values[order] * factor, tally.counts[order], low, high)
    expected = sorted(bound * factor for bound in METHODS[name](tally, level)[:2])
    assert METHODS[name](scaled, level)[:2] == pytest.approx(expected, abs=1e-9 * (high - low))


@guaranteed_methods
@seeded
@given(tallies(), levels, st.floats(0, 0.99))
def test_raising_a_value_lowers_neither_bound(name, tally, level, share):
    values = tally.values.copy()
    values[0] += share * (np.append(values, tally.high)[1] - values[0])
    before, after = (METHODS[name](t, level) for t in (tally, replace(tally, values=values)))
    rounding = 1e-9 * (tally.high - tally.low)
    assert after.lower >= before.lower - rounding
    assert after.upper >= before.upper - rounding


@guaranteed_methods
@pytest.mark.parametrize(
    "draw",
    [
        lambda random, size: random.random(size),
        lambda random, size: random.beta(0.3, 5, size),
        lambda random, size: np.append(random.random(size) * 1e-7, 1),
        lambda random, size: np.append(0, 0.9 + random.random(size) * 1e-9),
    ],
    ids=["uniform", "skewed", "high outlier", "low outlier"],
)
def test_thinning_many_values_barely_widens(name, draw, monkeypatch):
    tally = Tally.of(draw(np.random.default_rng(1), 3000), 0, 1)
    thinned = METHODS[name](tally, 0.95)
    monkeypatch.setattr(_two_sided, "_CELLS", 3000)
    whole = METHODS[name](tally, 0.95)
    assert -1e-12 <= whole.lower - thinned.lower < min(1e-6, whole.lower / 1000)
    assert -1e-12 <= thinned.upper - whole.upper < 1e-6


def test_guaranteed_methods_do_not_import_scipy():
    code = "import sys; from oloproof_plugins.intervals import betting, gaffke; print(*sys.modules)"
    assert "scipy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
