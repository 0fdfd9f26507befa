"""What stages save on real results, and how often they pass what they should not.

python benchmarks/stages.py savings
python benchmarks/stages.py false-passes [TRIALS]

The first reads swebench/results.csv from the folder that OLOPROOF_TEST_DATA names.
"""

import os
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from tabulate import tabulate

from oloproof_core import compare, next_cases, read_run
from suites import frame, policy

STAGES = [60, 125, 250]
BETTER = {"kind": "superiority"}
MARGIN = 0.05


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
    for pair in list(combinations(range(models.width), 2)) * orders:
        shuffled = dice.permutation(resolved)
        results.append(each_way(*(shuffled[:, [model]] for model in pair), BETTER, "attempt"))
    show(results)


def false_passes(trials: int) -> None:
    """The candidate truly loses just the margin, so every pass is false."""
    dice, rule = np.random.default_rng(0), {"kind": "non_inferiority", "margin": MARGIN}

    def on_the_margin(units: int = 500, gains: float = 0.08) -> list[np.ndarray]:
        luck = dice.random((units, 1))
        lost, gained = luck < gains + MARGIN, luck > 1 - gains
        return [(~gained).astype(float), (~lost).astype(float)]

    def clustered() -> tuple:
        sides = (side.repeat(3, axis=0) for side in on_the_margin())
        return *(frame(side, cluster=np.arange(1500) // 3) for side in sides), rule

    def grouped() -> tuple:
        before, after = on_the_margin()
        before[250:], after[250:] = dice.random((250, 1)) < 0.5, 1
        group = np.arange(500) // 250
        return frame(before, tag_group=group), frame(after, tag_group=group), rule | {"by": "group"}

    def with_gaps() -> tuple:
        before, after = on_the_margin()
        after[(after == 0) & (dice.random(after.shape) < 0.5)] = np.nan
        return frame(before), frame(after).drop_nulls(), rule

    for gains in (0.08, 0):
        print(f"{gains + MARGIN:.0%} of cases get worse and {gains:.0%} better")
        show([each_way(*on_the_margin(gains=gains), rule, "attempt") for _ in range(trials)])
    for shape in (clustered, grouped, with_gaps):
        passes = 0
        for _ in range(trials):
            before, after, shaped = shape()
            passes += staged(before, after, policy(shaped, stages=STAGES), "attempt")[1]
        print(f"stages, {shape.__name__}: {passes / trials:.1%} passed", flush=True)


if __name__ == "__main__":
    part, usual = {"savings": (savings, 2), "false-passes": (false_passes, 500)}[sys.argv[1]]
    part(int(sys.argv[2]) if sys.argv[2:] else usual)
