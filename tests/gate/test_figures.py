import random
import re

import pytest

from gate.support import changes, decided
from oloproof_core import compare
from oloproof_core.stats.observations import Estimate
from oloproof_core.wording.figures import Units

SCORE, POINTS = Units(rate=False, change=True), Units(rate=True, change=True)


@pytest.mark.parametrize(
    ("units", "shown", "text"),
    [
        (SCORE, (0.0234, -0.0121, 0.0571), "+0.023 [-0.013, +0.058]"),
        (SCORE, (0.02, 0.00004, 0.05), "+0.02000 [+0.00004, +0.05000]"),
        (SCORE, (-1e-9, -1e-7, 0.1), "+0.000 [-0.001, +0.100]"),
        (POINTS, (0.0533, -0.0297, 0.1363), "+5.3 points [-3.0, +13.7]"),
        (POINTS, (None, -1, 1), "no estimate [-100.0, +100.0]"),
        (Units(rate=True, change=False), (0.9, 0.79494, 0.96241), "90.0% [79.4, 96.3]"),
    ],
)
def test_bounds_round_outward(units, shown, text):
    assert units.interval(Estimate(*shown)) == text


def test_a_printed_bound_stays_on_its_side_of_the_threshold():
    draw = random.Random(1)
    for _ in range(2000):
        mark = round(draw.uniform(-0.5, 0.5), draw.randint(0, 6))
        lower, upper = sorted(
            mark + draw.choice([-1, 1]) * 10 ** -draw.uniform(1, 13) for _ in "ab"
        )
        text = SCORE.interval(Estimate(None, lower, upper), [mark])
        down, up = map(float, re.findall(r"[-+][\d.]+", text))
        assert down <= lower and upper <= up
        assert (down > mark, up < mark) == (lower > mark, upper < mark)


@pytest.mark.parametrize(("direction", "side"), [("min", 0), ("max", 1)])
def test_a_narrow_pass_is_printed_as_a_pass(direction, side):
    runs = changes(9, 9, 9)
    margin = round(compare(*runs).metrics[0].upper + 1e-6, 6)
    decision = decided(runs, {"kind": "non_inferiority", "margin": margin, "direction": direction})
    assert decision.state == "PASS"
    assert abs(float(re.findall(r"[-+][\d.]+", decision.text)[1 + side])) < margin * 100


def test_an_amount_is_told_apart_from_a_landmark():
    assert SCORE.apart(0.00003, [0, None]) == "+0.00003"
    assert SCORE.apart(1e-17, [0]) == "+0.000"
