import numpy as np
import pytest
from scipy.special import stdtr

from oloproof_core import Tally
from oloproof_plugins.intervals import betting, student_t


@pytest.mark.parametrize("level", [0.5, 0.95, 1 - 1e-7])
@pytest.mark.parametrize("size", [1, 7, 400])
def test_betting_bounds_are_where_the_purse_reaches_its_goal(size, level):
    scores = np.random.default_rng(1).beta(2, 1, size)
    stakes = 0.98 * 0.7 ** np.arange(32)

    def purse(payouts):
        return np.average([np.prod(1 - s + s * payouts) for s in stakes], weights=stakes)

    lower, upper, _ = betting.oloproof_interval(Tally.of(scores, 0, 1), level)
    assert purse(scores / lower) == pytest.approx(2 / (1 - level))
    assert purse((1 - scores) / (1 - upper)) == pytest.approx(2 / (1 - level))


def test_t_is_the_textbook_interval():
    scores = np.array([2, 3, 3, 4, 4, 4, 5])
    lower, upper, _ = student_t.oloproof_interval(Tally.of(scores, 1, 5), 0.95)
    errors = (np.array([lower, upper]) - scores.mean()) / scores.std(ddof=1) * np.sqrt(7)
    assert stdtr(6, errors) == pytest.approx([0.025, 0.975])


@pytest.mark.parametrize(
    ("scores", "expected"), [([0.4], (0, 1)), ([0.1, 0.9], (0, 1)), ([0.1] * 3, (0.1, 0.1))]
)
def test_t_at_one_case_two_cases_and_constant_scores(scores, expected):
    assert student_t.oloproof_interval(Tally.of(scores, 0, 1), 0.95) == (*expected, False)
