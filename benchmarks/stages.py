"""What stages save on real results, and how often they pass what they should not.

python benchmarks/stages.py savings
python benchmarks/stages.py false-passes [TRIALS]
python benchmarks/stages.py exact

The first reads swebench/results.csv from the folder that OLOPROOF_TEST_DATA names.
"""

import os
import sys
from bisect import bisect_left
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import binom
from tabulate import tabulate

from oloproof_core import compare, next_cases, read_run
from suites import frame, policy

STAGES = [60, 125, 250]
BETTER = {"kind": "superiority"}
MARGIN = 0.05
SHAPES = ("plain", "clusters", "groups", "missing cases")


def staged(before: pl.DataFrame, after: pl.DataFrame, settings: dict, attempt: str):
    """Whether the loop ends settled, whether it allows the release, and the cases that it ran."""
    baseline, asked, done = read_run(before), [], None
    while batch := next_cases(baseline, done, policy=settings, attempt=attempt, judges=None):
        asked += batch
        done = read_run(after.filter(pl.col("case_id").is_in(asked)))
    report = compare(baseline, done, policy=settings, attempt=attempt, judges=None)
    return report.gate.exit_code in (0, 1), report.gate.exit_code == 0, len(asked)


def topped_up(before: np.ndarray, after: np.ndarray, settings: dict, sizes: list[int]):
    """The same for a team that looks at each of these sizes, with no allowance for it."""
    for size in sizes:
        runs = frame(before[:size]), frame(after[:size])
        code = compare(*runs, policy=settings, judges=None).gate.exit_code
        if code in (0, 1):
            break
    return code in (0, 1), code == 0, size


def each_way(before: np.ndarray, after: np.ndarray, rule: dict, attempt: str) -> dict:
    from peer_gates import statgate_sequential

    looks = [*STAGES, len(before)]
    verdict, used = statgate_sequential(before, after, rule.get("margin", 0))
    return {
        "all cases, once": topped_up(before, after, policy(rule), looks[-1:]),
        "stages": staged(frame(before), frame(after), policy(rule, stages=STAGES), attempt),
        "`betting`, same looks": topped_up(before, after, policy(rule, interval="betting"), looks),
        "statgate, sequential": (verdict != "INCONCLUSIVE", verdict == "SHIP", used),
    }


def show(results: list[dict]) -> None:
    means = {way: np.mean([result[way] for result in results], axis=0) for way in results[0]}
    rows = [(way, f"{m[2]:.0f}", f"{m[0]:.1%}", f"{m[1]:.1%}") for way, m in means.items()]
    print(tabulate(rows, ["", "cases run", "settled", "passed"], "github"), flush=True)


def savings(orders: int) -> None:
    table = pl.read_csv(Path(os.environ["OLOPROOF_TEST_DATA"], "swebench/results.csv"))
    models = table.pivot("model", index="instance_id", values="resolved").drop("instance_id")
    resolved, dice, results = models.to_numpy().astype(float), np.random.default_rng(0), []
    for number, pair in enumerate(list(combinations(range(models.width), 2)) * orders):
        # The file lists the best model first, so turn every other pair round to make it a gain.
        shuffled, pair = dice.permutation(resolved), pair[::-1] if number % 2 else pair
        results.append(each_way(*(shuffled[:, [model]] for model in pair), BETTER, "attempt"))
    show(results)


def false_passes(trials: int) -> None:
    """The candidate truly loses just the margin, so every pass is false."""
    dice, rule = np.random.default_rng(0), {"kind": "non_inferiority", "margin": MARGIN}

    def on_the_margin(gains: float) -> list[np.ndarray]:
        luck = dice.random((500, 1))
        lost, gained = luck < gains + MARGIN, luck > 1 - gains
        return [(~gained).astype(float), (~lost).astype(float)]

    for gains in (0.08, 0):
        print(f"{gains + MARGIN:.0%} of cases get worse and {gains:.0%} better")
        show([each_way(*on_the_margin(gains), rule, "attempt") for _ in range(trials)])


def exact_false_passes(shape: str, margin: float = 0.1) -> float:
    """The chance that any stage passes, if each unit breaks with a chance of just the margin.

    A stage passes up to some number of broken units. The gate is asked for that number.
    """
    number, rule = np.arange(500), {"kind": "non_inferiority", "margin": margin}
    size = 3 if shape == "clusters" else 1
    unit = number.repeat(size)
    columns = {"clusters": {"cluster": unit}, "groups": {"tag_group": number % 2}}.get(shape, {})
    settings = policy(rule | ({"by": "group"} if shape == "groups" else {}), stages=STAGES)
    before = frame(np.ones((len(unit), 1)), **columns)
    baseline, run, seen, waiting, passed = read_run(before), None, 0, np.ones(1), 0.0
    undecided, asked = policy(BETTER, stages=STAGES), []

    def passes(broken: np.ndarray) -> bool:
        values = np.where(np.isin(unit, broken), 0.0, 1.0)
        values[np.isin(unit, broken[::2]) & (shape == "missing cases")] = np.nan
        after = frame(values[:, None], **columns).filter(pl.col("case_id").is_in(asked))
        report = compare(baseline, after.drop_nulls(), policy=settings, attempt="a", judges=None)
        return report.decisions[0].state == "PASS"

    while batch := next_cases(baseline, run, policy=undecided, attempt="a", judges=None):
        asked += batch
        run = before.filter(pl.col("case_id").is_in(asked))
        units = np.unique(unit[[int(case[1:]) for case in asked]])
        units = units[units % 2 == 0] if shape == "groups" else units
        fresh, seen = len(units) - seen, len(units)
        waiting = np.convolve(waiting, binom.pmf(np.arange(fresh + 1), fresh, margin))
        too_many = bisect_left(range(seen // 5), True, key=lambda k, u=units: not passes(u[:k]))
        passed += waiting[:too_many].sum()
        waiting[:too_many] = 0
    return passed


def exact(_: int) -> None:
    for shape in SHAPES:
        print(f"{shape}: {exact_false_passes(shape):.2%}")


if __name__ == "__main__":
    part, usual = {
        "savings": (savings, 2),
        "false-passes": (false_passes, 100),
        "exact": (exact, 0),
    }[sys.argv[1]]
    part(int(sys.argv[2]) if sys.argv[2:] else usual)
