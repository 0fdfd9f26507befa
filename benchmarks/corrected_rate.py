"""How often the corrected pass rate's interval holds people's rate, and what it is worth.

It calls the statistic directly, with the reports' own choice between it and the labels alone.
"""

import argparse
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import stats
from tabulate import tabulate

from oloproof_core.gate.peoples_figures import CASES_TO_A_LABEL
from oloproof_core.stats.melded import Share, melded

SEED = 2027
PASS_RATES = (0.02, 0.5, 0.7, 0.97)
# The judge's chances of failing a good answer, and of passing a bad one.
ERRORS = ((0, 0), (0.05, 0.05), (0, 0.4), (0.5, 0.5))
SIZES = ((20, 10), (120, 60), (300, 60), (2000, 20), (2000, 150))


class Setting(NamedTuple):
    rate: float
    errors: tuple[float, float]
    cases: int
    labels: int


@cache
def labels_alone(passes: int, size: int) -> tuple[float, float]:
    low, high = stats.binomtest(passes, size).proportion_ci()
    return low, high


def measure(setting: Setting, trials: int) -> tuple[float, float, float, float]:
    """Coverage, the misses above and below, and how many times the labels it is worth."""
    rate, (false_fail, false_pass), cases, labels = setting
    dice, bounds, plain = np.random.default_rng(SEED), [], []
    corrected = cache(melded)
    for _ in range(trials):
        good = dice.random(cases) < rate
        judged = dice.random(cases) < np.where(good, 1 - false_fail, false_pass)
        groups = (good[:labels][judged[:labels] == verdict] for verdict in (True, False))
        passed, failed = (Share(int(group.sum()), len(group)) for group in groups)
        plain.append(labels_alone(int(good[:labels].sum()), labels))
        melds = cases >= CASES_TO_A_LABEL * labels
        whole = Share(int(judged.sum()), cases)
        bounds.append(corrected(whole, passed, failed, 0.95)[1:] if melds else plain[-1])
    lower, upper = np.transpose(bounds)
    high, low = float((lower > rate).mean()), float((upper < rate).mean())
    return 1 - high - low, high, low, float(np.ptp(plain, 1).mean() / (upper - lower).mean()) ** 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials = parser.parse_args().trials
    grid = [
        Setting(rate, errors, *size) for rate, errors, size in product(PASS_RATES, ERRORS, SIZES)
    ]
    found = {setting: measure(setting, trials) for setting in grid}
    shown = {
        "lowest coverage": min(grid, key=lambda one: found[one][0]),
        "most often too high": max(grid, key=lambda one: found[one][1]),
        "most often too low": max(grid, key=lambda one: found[one][2]),
        "worth least": min(grid, key=lambda one: found[one][3]),
        **{f"sound judge, {n:,} cases": Setting(0.7, (0.05, 0.05), n, m) for n, m in SIZES[2::2]},
    }
    rows = [
        (name, *one, *(f"{share:.1%}" for share in found[one][:3]), f"{found[one][3]:.2f}")
        for name, one in shown.items()
    ]
    headers = ["of", "pass rate", "judge's errors", "cases", "labels", "coverage"]
    print(f"{len(grid)} settings, {trials:,} trials each")
    print(tabulate(rows, [*headers, "too high", "too low", "times the labels"], "github"))


if __name__ == "__main__":
    main()
