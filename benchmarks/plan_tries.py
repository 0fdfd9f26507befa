"""Whether a plan holds on fresh runs: its tries, and its cases for other figures than a mean.

python benchmarks/plan_tries.py [TRIALS]
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from oloproof_core import compare, plan
from suites import broken, chances, frame, policy, spread_drop, tried

Draw = Callable[[np.random.Generator, int], list[pl.DataFrame]]


class Figure(NamedTuple):
    name: str
    draw: Draw
    rule: dict


def amounts(change: float, sides: int = 2) -> Draw:
    def draw(dice: np.random.Generator, cases: int) -> list[pl.DataFrame]:
        size = dice.lognormal(0, 0.5, (cases, 1))
        runs = [size * dice.lognormal(0, 0.2, size.shape) * by for by in (1, 1 + change)]
        return [frame(run, scale=(0, np.inf)) for run in runs[-sides:]]

    return draw


def preferences(dice: np.random.Generator, cases: int) -> list[pl.DataFrame]:
    preferred = dice.choice(["candidate", "tie", "baseline"], cases, p=[0.45, 0.25, 0.3])
    return [pl.DataFrame({"case_id": range(cases), "criterion": "m", "preferred": preferred})]


def four_tries(dice: np.random.Generator, cases: int) -> list[pl.DataFrame]:
    return [frame(tried(dice, dice.beta(4, 0.6, cases), 4))]


def one_group(dice: np.random.Generator, cases: int) -> list[pl.DataFrame]:
    """The first group has so many cases, and the other twice as many that always pass."""
    values = np.vstack([tried(dice, np.full(cases, 0.9), 1), np.ones((2 * cases, 1))])
    return [frame(values, tag_group=np.repeat(["a", "b", "b"], cases))]


FIGURES = [
    Figure("an amount falls 8%: superiority", amounts(-0.08), {"kind": "superiority"}),
    Figure("an amount stays: margin 10%", amounts(0), {"kind": "non_inferiority", "margin": "10%"}),
    Figure(
        "an amount stays: equivalence, 10%", amounts(0), {"kind": "equivalence", "margin": "10%"}
    ),
    Figure("its p95 is 2.4: max 3.2", amounts(0, 1), {"quantile": 0.95, "max": 3.2}),
    Figure("45% wins, 30% losses: superiority", preferences, {"kind": "superiority"}),
    Figure("pass^4 is 66%: min 55%", four_tries, {"tries": "pass^4", "min": 0.55}),
    Figure("one group passes 90%: min 80%", one_group, {"by": "group", "min": 0.8}),
]


def planned_and_passing(figure: Figure, trials: int) -> tuple[int, float]:
    dice, settings = np.random.default_rng(1), policy(figure.rule)
    cases = plan(*figure.draw(dice, 20_000), policy=settings).rules[0].cases_needed
    reports = (compare(*figure.draw(dice, cases), policy=settings) for _ in range(trials))
    return cases, np.mean([report.decisions[0].state == "PASS" for report in reports])


def tries_and_catching(rule: dict, cases: int, shape: str, pilots: int, trials: int):
    """Plans from pilots with 3 tries a side, and then how often such a plan catches the drop."""
    dice, settings, planned, caught = np.random.default_rng(2), policy(rule), [], []
    for _ in range(pilots):
        chance = chances(dice, cases)
        pilot = (frame(tried(dice, chance, 3)) for _ in range(2))
        found = plan(*pilot, policy=settings).rules[0].tries
        planned.append(tries := found.if_spread if shape == "spread" else found.if_broken)
        for _ in range(trials // pilots):
            after = spread_drop(chance) if shape == "spread" else broken(chance)
            runs = (frame(tried(dice, side, tries)) for side in (chance, after))
            caught.append(compare(*runs, policy=settings).gate.exit_code == 1)
    return planned, np.mean(caught)


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 200
    for figure in FIGURES:
        cases, share = planned_and_passing(figure, trials)
        print(f"| {figure.name} | {cases} cases | {share:.0%} |", flush=True)
    exact, count = {"kind": "no_regression"}, {"max_regressions": 0}
    for rule, cases, shape in ((exact, 30, "spread"), (exact, 50, "broken"), (count, 50, "broken")):
        tries, share = tries_and_catching(rule, cases, shape, 4, trials)
        print(
            f"| {rule}, {cases} cases, {shape} | {min(tries)} to {max(tries)} tries | {share:.0%} |"
        )
