"""CPU time of each command on 50,000 labels, as a multiple of the example's comparison."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from tabulate import tabulate

LABELS = 50_000
COMMANDS = [
    "labels import people.csv --run one --criterion ok --by simulation",
    "evaluators validate ok --by simulation",
    "evaluators list",
    "labels disagreements one --criterion ok",
    "evaluators compare one.csv two.csv --labels people.csv --criterion ok",
    "scores compare one --policy floor.yaml",
]


def seconds(command: str, folder: Path) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, words = spent(), [sys.executable, "-m", "oloproof_core", *command.split()]
    result = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode == 2:
        raise SystemExit(result.stderr)
    return spent() - start


def write_inputs(folder: Path) -> None:
    dice = np.random.default_rng(2027)
    good = dice.random(LABELS) < 0.7
    people = pl.DataFrame({"case_id": [f"c{n}" for n in range(LABELS)], "passed": good})
    people.write_csv(folder / "people.csv")
    for name in ("one", "two"):
        verdicts = pl.Series(good ^ (dice.random(LABELS) < 0.05))
        judged = people.with_columns(passed=verdicts, criterion=pl.lit("ok"), judge=pl.lit(name))
        judged.write_csv(folder / f"{name}.csv")
    (folder / "floor.yaml").write_text("rules: [{id: floor, metric: ok, min: 0.6}]")


def main() -> None:
    with tempfile.TemporaryDirectory() as example, tempfile.TemporaryDirectory() as large:
        # An installed package has its bytecode. Compiling it each time would hide our own work.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(example, "bytecode"))
        seconds("init --example second-opinion .", Path(example))
        comparison = "scores import before.csv after.csv --policy release.yaml"
        unit = min(seconds(comparison, Path(example)) for _ in range(3))
        write_inputs(Path(large))
        seconds("scores import one.csv", Path(large))
        rows = [(" ".join(c.split()[:2]), seconds(c, Path(large)) / unit) for c in COMMANDS]
    print(tabulate(rows, ["command", f"times the example's {unit:.2f} s"], "github", ".1f"))


if __name__ == "__main__":
    main()
