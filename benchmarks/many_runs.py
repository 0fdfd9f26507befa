"""How often `rank` drops the true best and `trend` finds a false drop, and how quick both are.

python benchmarks/many_runs.py errors [TRIALS]
python benchmarks/many_runs.py speed [PEERS_ENVIRONMENT]

Given a folder for the peers, it times evalstats too, which can exhaust a small machine's memory.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from tabulate import tabulate

import oloproof_core as core
from inputs import scores_frame
from oloproof_core.stats.intervals import Method
from oloproof_core.stats.ranking import Contest
from oloproof_core.stats.statistic import Mean
from oloproof_core.stats.tries import Sample, Tries
from peers import peers_python
from speed_targets import EXAMPLE, Row, gate
from timing import OLOPROOF, Measure, in_turns, timed

CASES = 300
SHAPES = ("verdicts", "scores", "clusters", "failures lost")
EVALSTATS = """
import sys, evalstats, pandas as pd
runs = [pd.read_csv(path).assign(prompt=path) for path in sys.argv[1:]]
table = pd.concat(runs, ignore_index=True)
table = table.assign(item=table.case_id, score=table.score.fillna(table.passed.astype(float)))
evalstats.compare(evalstats.load_from(table[["prompt", "item", "score"]]), factors="prompt")
"""


def equal_systems(dice: np.random.Generator, systems: int, shape: str) -> list[Sample]:
    """Systems with one true mean, the hardest setting. The first is taken for the best."""
    clusters = np.arange(CASES) // 5 if shape == "clusters" else None
    chance = dice.beta(2, 1, CASES)
    if clusters is not None:
        chance = dice.beta(1, 0.5, (systems, CASES // 5))[:, clusters]
    values = (dice.random((systems, CASES)) < chance).astype(float)
    if shape == "scores":
        values = dice.binomial(10, chance, (systems, CASES)) / 10
    if shape == "failures lost":
        values[1:][(values[1:] == 0) & (dice.random((systems - 1, CASES)) < 0.2)] = np.nan
    return [Sample(np.arange(CASES), 0, 1, Tries.single(v), clusters=clusters) for v in values]


def error_rates(systems: int, shape: str, trials: int) -> tuple[float, float]:
    """How often the first is beaten, and how often a later one is shown to have dropped from it."""
    dice, method, dropped, drifted = np.random.default_rng(systems), Method(), 0, 0
    for _ in range(trials):
        contest = Contest(equal_systems(dice, systems, shape), Mean, method, 0.95)
        dropped += bool(contest.beaten_by(0))
        drifted += any(contest.ahead(0, later) for later in range(1, systems))
    return dropped / trials, drifted / trials


def errors(trials: str = "1000") -> Iterator[Row]:
    yield "Best dropped / false drop (target 2.5%)", *SHAPES
    for systems in (2, 3, 7, 24, 50):
        rates = (error_rates(systems, shape, int(trials)) for shape in SHAPES)
        yield f"{systems} systems", *(f"{best:.1%} / {drop:.1%}" for best, drop in rates)


def systems_on_disk(criterion: str, count: int, cases: int = 5000) -> list[str]:
    """Spread so that many pairs are close calls, which are the slow ones."""
    names = [f"{criterion}-{cases}-{number}.csv" for number in range(count)]
    for number, name in enumerate(names):
        frame = scores_frame(cases, 2, 0.001 * number, number)
        frame.filter(pl.col("criterion") == criterion).write_csv(name)
    return names


def history(runs: int) -> Measure:
    store = core.RunStore(f"history-{runs}.db")
    for seed in range(runs):
        store.record(replace(core.read_run(scores_frame(1000, 2, 0, seed)), name="nightly"))
    return timed(OLOPROOF, "trend", "nightly", "--store", f"history-{runs}.db")


def speed(peers: str | None = None) -> Iterator[Row]:
    def row(work: str, ours: Measure, what: str, other: Measure, target: str, rounds: int) -> Row:
        own, theirs = in_turns(ours, other, rounds=rounds)
        ratios = own.seconds / theirs.seconds, own.mebibytes / theirs.mebibytes
        return work, f"{own.seconds:.2f} s", what, *(f"{r:.2f}" for r in ratios), target

    python = peers and peers_python(Path(peers).resolve())
    yield "Work", "Cost", "Against", "Time", "Memory", "Target for time"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        timed(OLOPROOF, "init", "--example", "second-opinion", ".")()
        for criterion, kind in (("m0", "scores"), ("m1", "verdicts")):
            files = systems_on_disk(criterion, 50)
            work, ranking = f"50 systems of 5,000 {kind}", timed(OLOPROOF, "rank", *files)
            two = timed(OLOPROOF, "scores", "import", *files[:2])
            yield row(work, ranking, "two of them", two, "8", 3)
            if python:
                peer = timed(python, "-c", EVALSTATS, *files)
                try:
                    yield row(work, ranking, "evalstats", peer, "0.25", 1)
                except SystemExit:
                    yield work, "", "evalstats", "it did not finish", "", "0.25"
        work = "365 stored runs of 1,000 cases, 2 criteria"
        yield row(work, history(365), "the example", gate(EXAMPLE), "10", 3)


if __name__ == "__main__":
    headers, *rows = {"errors": errors, "speed": speed}[sys.argv[1]](*sys.argv[2:])
    print(tabulate(rows, headers, "github", disable_numparse=True))
