"""Simulates the example: no model was called and no person labelled anything.

A support assistant answers 150 questions before and after a prompt change. A judge scores each
answer's faithfulness from 0 to 1, and passes it at 0.7. The `*.simulated-people.csv` files hold
what people would have said, given each answer's true quality.
"""

import csv
import random
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

SEED = 116
QUESTIONS = 150
PASS_MARK = 0.7
TRUE_GAIN = 0.025
JUDGE = ("simulated-judge", "v1")
COLUMNS = "case_id criterion score passed score_min score_max judge judge_version"


def on_scale(value: float) -> float:
    return round(min(max(value, 0.0), 1.0), 2)


def verdict(score: float) -> str:
    return "true" if score >= PASS_MARK else "false"


def write(path: Path, columns: str, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([columns.split(), *rows])


def simulate(folder: Path, seed: int = SEED) -> None:
    dice = random.Random(seed)
    ease = {f"q{number:03}": dice.gauss(0.75, 0.15) for number in range(1, QUESTIONS + 1)}
    for run, gain in (("before", 0.0), ("after", TRUE_GAIN)):
        scores: list[Sequence[object]] = []
        labels: list[Sequence[object]] = []
        for case, usual in ease.items():
            quality = usual + gain + dice.gauss(0, 0.12)
            judged = on_scale(quality + dice.gauss(0, 0.04))
            scores.append((case, "faithfulness", judged, "", 0, 1, *JUDGE))
            scores.append((case, "faithfulness_passed", "", verdict(judged), "", "", *JUDGE))
            labels.append((case, "faithfulness_passed", verdict(quality + dice.gauss(0, 0.02))))
        write(folder / f"{run}.csv", COLUMNS, scores)
        write(folder / f"{run}.simulated-people.csv", "case_id criterion passed", labels)


if __name__ == "__main__":
    simulate(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
