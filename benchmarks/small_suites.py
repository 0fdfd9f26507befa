"""`no_regression`: false alarms, power beside other gates, and speed.

python benchmarks/small_suites.py alarms|power|speed [TRIALS]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import yaml
from tabulate import tabulate

from oloproof_core import compare
from suites import broken, chances, frame, policy, spread_drop, tried
from timing import OLOPROOF, VERDICTS, in_turns, timed

RULE = {"kind": "no_regression"}


class Mix(NamedTuple):
    name: str
    cases: int
    tries: tuple[int, int]
    scores: bool = False
    cluster: int = 1
    groups: int = 1
    criteria: int = 1
    unscored: float = 0


MIXES = [
    Mix("30 cases, 1 + 1 tries", 30, (1, 1)),
    Mix("30 cases, 5 + 5", 30, (5, 5)),
    Mix("50 cases, 10 + 3", 50, (10, 3)),
    Mix("100 cases, 1 + 4", 100, (1, 4)),
    Mix("50 cases, 3 + 3, 5% of tries unscored", 50, (3, 3), unscored=0.05),
    Mix("60 cases, 4 + 4, clusters of 5 that share their luck", 60, (4, 4), cluster=5),
    Mix("100 cases, 5 + 5, `by` 4 groups", 100, (5, 5), groups=4),
    Mix("50 cases, 5 + 5, 4 criteria", 50, (5, 5), criteria=4),
    Mix("30 scores, 5 + 2", 30, (5, 2), scores=True),
    Mix("60 scores, 3 + 3, clusters, 2 groups, 2 criteria", 60, (3, 3), True, 3, 2, 2),
]


def unchanged_fails(mix: Mix, dice: np.random.Generator) -> bool:
    sides, number = [[], []], np.arange(mix.cases)
    columns = {"cluster": number // mix.cluster} if mix.cluster > 1 else {}
    for criterion in range(mix.criteria):
        chance = dice.permutation(chances(dice, mix.cases))
        for side, tries in zip(sides, mix.tries, strict=True):
            values = tried(dice, chance, tries, mix.cluster)
            if mix.scores:
                values = 0.6 * values + 0.4 * dice.random(values.shape)
            values[dice.random(values.shape) < mix.unscored] = np.nan
            side.append(frame(values, f"m{criterion}", (0, 1) if mix.scores else None, **columns))
    rule = RULE | {"metric": "*"}
    runs = [pl.concat(side) for side in sides]
    if mix.groups > 1:
        group = pl.col("case_id").str.slice(1).cast(int) * mix.groups // mix.cases
        runs, rule = [run.with_columns(tag_group=group) for run in runs], rule | {"by": "group"}
    return compare(*runs, policy=policy(rule), judges=None).gate.exit_code == 1


def alarms(trials: int) -> None:
    for seed, mix in enumerate(MIXES):
        dice = np.random.default_rng(seed)
        share = np.mean([unchanged_fails(mix, dice) for _ in range(trials)])
        print(f"| {mix.name} | {share:.1%} |", flush=True)


def power(trials: int) -> None:
    from peer_gates import deltagate_finds_drop, statgate_verdict

    interval = {"id": "interval", "metric": "m", "kind": "non_inferiority", "margin": 0}
    settings = policy(RULE)
    settings["rules"].append(interval)
    changes = {"no change": lambda chance: chance, "spread drop": spread_drop, "broken": broken}
    table = []
    for cases, tries in ((30, (5, 5)), (50, (10, 3))):
        for name, change in changes.items():
            dice, seen = np.random.default_rng(cases), Counter()
            for _ in range(trials):
                chance = chances(dice, cases)
                sides = tried(dice, chance, tries[0]), tried(dice, change(chance), tries[1])
                ours, by_interval = compare(*map(frame, sides), policy=settings).decisions
                verdict = statgate_verdict(*sides)
                found = {
                    "`no_regression` fails": ours.state == "FAIL",
                    "the interval fails": by_interval.state == "FAIL",
                    "statgate blocks": verdict == "BLOCK",
                    "statgate is undecided": verdict == "INCONCLUSIVE",
                    "deltagate finds a drop": deltagate_finds_drop(*sides),
                }
                seen.update({key: int(value) for key, value in found.items()})
            shares = {key: f"{count / trials:.1%}" for key, count in seen.items()}
            table.append({"suite": f"{cases}; {tries[0]} + {tries[1]}", "truth": name, **shares})
    print(tabulate(table, "keys", "github"))


def speed(rounds: int) -> None:
    """The whole command on 100,000 cases with 5 tries a side, with and without the rule."""
    dice = np.random.default_rng(0)
    chance = chances(dice, 100_000)
    kinds = {
        "verdicts": (lambda: tried(dice, chance, 5), None),
        "ratings": (lambda: 1.0 + dice.binomial(4, chance[:, None], (len(chance), 5)), (1, 5)),
        "scores": (
            lambda: 0.6 * tried(dice, chance, 5) + dice.random((len(chance), 5)) / 3,
            (0, 1),
        ),
    }
    for name, (draw, scale) in kinds.items():
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, file) for file in ("before.csv", "after.csv", "policy.yaml")]
            for file in files[:2]:
                frame(draw(), scale=scale).write_csv(file)
            files[2].write_text(yaml.safe_dump(policy(RULE)))
            command = [OLOPROOF, "scores", "import", *files[:2], "--store", Path(folder, "store")]
            ruled = timed(*command, "--policy", files[2], statuses=VERDICTS)
            bare, gated = in_turns(timed(*command), ruled, rounds=rounds)
        print(f"{name}: {bare.seconds:.2f} s, and {gated.seconds / bare.seconds - 1:+.0%} gated")


if __name__ == "__main__":
    part, usual = {"alarms": (alarms, 200), "power": (power, 600), "speed": (speed, 5)}[sys.argv[1]]
    part(int(sys.argv[2]) if sys.argv[2:] else usual)
