"""Files to start from: the example, and a simulated table that shows the shape of one."""

from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from oloproof_core import Source
from oloproof_plugins._examples import example_files


def example() -> dict[str, Any]:
    """The example's files, as arguments for `compare`."""
    files = example_files("second-opinion")
    names = {"baseline": "before.csv", "candidate": "after.csv", "policy": "release.yaml"}
    return {role: Source(files[Path(name)], name=name) for role, name in names.items()}


@cache
def sample_tables() -> dict[str, str]:
    """Two versions, by file name. The second is more often right, and slower."""
    dice, tables = Random(1), {}
    difficulty = [dice.random() for _ in range(200)]
    for name, skill, delay in (("sample-before.csv", 0.7, 700), ("sample-after.csv", 0.85, 850)):
        rows = ["id,topic,correct,relevance,latency_ms"]
        for number, hard in enumerate(difficulty, 1):
            topic = ("billing", "returns", "shipping")[number % 3]
            correct = "pass" if hard + dice.gauss(0, 0.1) < skill else "fail"
            relevance, latency = dice.uniform(0.9, 1) - hard / 2, delay * dice.uniform(0.7, 1.4)
            rows.append(f"q{number},{topic},{correct},{relevance:.2f},{latency:.0f}")
        tables[name] = "\n".join(rows) + "\n"
    return tables
