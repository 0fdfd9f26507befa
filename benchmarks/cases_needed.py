"""What each interval method costs: cases for 80% power, and the time of one interval."""

import math
import timeit
from functools import partial
from typing import NamedTuple

import numpy as np

from interval_simulation import LEVEL, METHODS, SEED, Method, Population, print_table
from oloproof_core import Tally

PLUGINS = ("t", "gaffke", "betting")


class Scenario(NamedTuple):
    name: str
    differences: Population
    margin: float
    """Of a non-inferiority rule; zero for superiority."""
    target: int
    """Where the search starts. The tests hold gaffke to this many cases, give or take 5%."""


def _paired(*chances: float) -> Population:
    return Population.of([-1, 0, 1], chances)


_FIVE_STEPS = Population.of([-0.5, -0.25, 0, 0.25, 0.5], [0.03, 0.14, 0.5, 0.26, 0.07])
SCENARIOS = [
    Scenario("pass/fail: 9% worse, 14% better", _paired(0.09, 0.77, 0.14), 0, 761),
    Scenario("pass/fail: 5% worse, 15% better", _paired(0.05, 0.8, 0.15), 0, 164),
    Scenario("pass/fail: 5% worse, 5% better", _paired(0.05, 0.9, 0.05), 0.03, 948),
    Scenario("normal: mean 0.023, sd 0.15", Population.normal(0.023, 0.15), 0, 444),
    Scenario("normal: mean 0.05, sd 0.3", Population.normal(0.05, 0.3), 0, 332),
    Scenario("five steps: mean 0.05, sd 0.22", _FIVE_STEPS, 0, 200),
    Scenario("normal: mean 0, sd 0.1", Population.normal(0, 0.1), 0.02, 354),
]


def power(method: Method, scenario: Scenario, cases: int, trials: int) -> float:
    population = scenario.differences
    samples = np.random.default_rng(SEED).multinomial(cases, population.chances, trials)
    lowers, _ = population.intervals(method, samples)
    return float(np.mean(lowers > -scenario.margin))


def cases_needed(method: Method, scenario: Scenario, trials: int = 10_000) -> int:
    too_few, enough = scenario.target // 3, scenario.target * 3
    while enough - too_few > max(1, enough / 100):
        cases = round(math.sqrt(too_few * enough))
        if power(method, scenario, cases, trials) >= 0.8:
            enough = cases
        else:
            too_few = cases
    return enough


def print_cases_needed() -> None:
    rows = []
    for scenario in SCENARIOS:
        needed = {name: cases_needed(METHODS[name], scenario) for name in PLUGINS}
        rows.append(
            [
                scenario.name,
                f"non-inferiority, {scenario.margin}" if scenario.margin else "superiority",
                *(f"{cases:,}" for cases in needed.values()),
                *(f"{needed[name] / needed['t']:.2f}" for name in ("gaffke", "betting")),
            ]
        )
    ratios = ["gaffke ÷ t", "betting ÷ t"]
    print_table("Cases for 80% power", ["paired differences", "rule", *PLUGINS, *ratios], rows)


def print_times() -> None:
    random = np.random.default_rng(SEED)
    signs, shares = np.array([-1.0, 0, 1]), np.array([0.1, 0.76, 0.14])
    tallies = {f"pass/fail, {n:,} pairs": Tally(signs, shares * n, -1, 1) for n in (150, 10**9)}
    tallies["1 case"] = Tally.of([0.6], 0, 1)
    for size in (200, 2000, 10**6):
        tallies[f"{size:,} distinct scores"] = Tally.of(random.normal(0, 0.1, size), -1, 1)

    def milliseconds(name: str, tally: Tally) -> str:
        seconds = timeit.repeat(partial(METHODS[name], tally, LEVEL), number=1, repeat=51)
        return f"{np.median(seconds) * 1000:.2f}"

    rows = [[data, *(milliseconds(name, tallies[data]) for name in PLUGINS)] for data in tallies]
    print_table("Milliseconds for one interval", ["data", *PLUGINS], rows)


if __name__ == "__main__":
    print_cases_needed()
    print_times()
