"""The speed targets, each as a ratio to something timed in the same run."""

import json
import math
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import oloproof_core as core
from inputs import scores_frame, write_pair, write_tables
from large_exports import WRITERS, beside_json_load
from peers import BARE_POLARS, PEERS
from timing import OLOPROOF, VERDICTS, Cost, Measure, in_turns, timed
from unused_plugins import install_unused_plugins

Row = Sequence[str]

EXAMPLE = ["before.csv", "after.csv"]
_DEPENDENCIES = "import click, numpy, pluggy, polars, pydantic.main, stevedore, yaml"


def gate(files: Sequence[object], policy: object = "release.yaml", path: str = "") -> Measure:
    """Read, check, store, compare and gate, with an empty store each time."""
    return timed(
        *("env", f"PYTHONPATH={path}", OLOPROOF, "scores", "import", *files, "--policy", policy),
        statuses=VERDICTS,
        before=lambda: shutil.rmtree(".oloproof", ignore_errors=True),
    )


def superiority(rules: int = 2) -> Path:
    path = Path(f"rules-{rules}.yaml")
    listed = [{"id": f"r{n}", "kind": "superiority", "metric": f"m{n % 2}"} for n in range(rules)]
    path.write_text(json.dumps({"rules": listed}))
    return path


def _shown(measured: Cost) -> str:
    return f"{measured.seconds:.2f} s, {measured.mebibytes:,.0f} MiB"


def _ratio(ours: Cost, other: Cost, *, memory: bool = False) -> str:
    time = f"{ours.seconds / other.seconds:.2f}"
    return f"{time}; memory {ours.mebibytes / other.mebibytes:.2f}" if memory else time


def against_peers(python: Path) -> Iterator[Row]:
    yield "Cases, 2 criteria", "Oloproof", *PEERS, "Time against the quickest"
    for cases in (150, 15_000):
        files = write_pair(Path(), cases)
        peers = (timed(python, "-c", script, *files) for script in PEERS.values())
        ours, *theirs = in_turns(gate(files, superiority()), *peers, rounds=5)
        yield f"{cases:,}", *map(_shown, (ours, *theirs)), _ratio(ours, min(theirs))


def at_scale() -> Iterator[Row]:
    def row(
        work: str, ours: Measure, what: str, other: Measure, target: str, rounds: int = 3
    ) -> Row:
        costs = in_turns(ours, other, rounds=rounds)
        return work, _shown(costs[0]), what, _ratio(*costs, memory="memory" in target), target

    def pair(*shape: int, **more: int) -> Measure:
        return gate(write_pair(Path(), *shape, **more), superiority())

    yield "Work", "Cost", "Against", "Ratio", "Target"
    example, imports = gate(EXAMPLE), timed(sys.executable, "-c", _DEPENDENCIES)
    yield row("The example", example, "importing its dependencies", imports, "1.5", 15)
    yield row("`--help`", timed(OLOPROOF, "--help"), "the example", example, "0.33", 15)
    install_unused_plugins(Path("unused").resolve(), 50)
    yield row("50 unused plugins", gate(EXAMPLE, path="unused"), "none", example, "1.1", 15)
    wide = pair(200, 1000)
    yield row("1,000 criteria of 200 cases", wide, "the example", example, "10")

    tables = write_tables(Path(), 10_000, systems=2, topics=200)
    plain = [OLOPROOF, "scores", "import", *tables, "--store", "memory", "--tag", "topic"]
    yield row(
        "200 groups of 50 cases", timed(*plain, "--by", "topic"), "no groups", timed(*plain), "2"
    )
    latencies, scores = (_distinct_values(top) for top in (math.inf, 1))
    yield row("A million distinct latencies", latencies, "a million scores", scores, "1.5")

    files = write_pair(Path(), 2_500_000)
    long, bare = gate(files, superiority()), timed(sys.executable, "-c", BARE_POLARS, *files)
    yield row("5 million rows a file", long, "bare polars", bare, "4; under 4 GiB")
    stored = Path(".oloproof/store.sqlite").stat().st_size
    size = sum(file.stat().st_size for file in files)
    yield "Their store", f"{stored / 2**20:.0f} MiB", "the CSV files", f"{stored / size:.2f}", "1"

    tenfold = "10, and memory"
    yield row("2.5 million cases", long, "250,000", pair(250_000), tenfold)
    yield row("1,000 criteria", wide, "100", pair(200, 100), tenfold)
    many, few = (pair(200_000, clusters=count) for count in (100_000, 10_000))
    yield row("100,000 clusters", many, "10,000", few, tenfold)
    many, few = (gate(write_pair(Path(), 150), superiority(count)) for count in (1000, 100))
    yield row("1,000 undecided rules", many, "100", few, tenfold)
    many, few = map(_among_stored_runs, (2000, 200))
    yield row("`scores compare` among 2,000 runs", many, "200", few, tenfold)


def _distinct_values(top: float, cases: int = 1_000_000) -> Measure:
    paths = [Path(f"values-{top}-{side}.csv") for side in (0, 1)]
    for seed, path in enumerate(paths):
        values = {"case_id": np.arange(cases), "score": np.random.default_rng(seed).random(cases)}
        frame = pl.DataFrame(values).with_columns(
            criterion=pl.lit("m0"), score_min=0, score_max=top
        )
        frame.write_csv(path)
    return gate(paths, superiority(1))


def _among_stored_runs(count: int) -> Measure:
    store = f"stored-{count}.db"
    runs = (core.read_run(scores_frame(150, 2, 0, seed)) for seed in range(count))
    core.RunStore(store).save(*(replace(run, name=f"r{n}") for n, run in enumerate(runs)))
    return timed(OLOPROOF, "scores", "compare", "r0", "r1", "--store", store)


def large_exports() -> Iterator[Row]:
    yield "A 200 MB export", "Cost", "Against `json.load` (target 1.5)"
    for tool, write in WRITERS.items():
        Path(tool).mkdir()
        ours, parsing = beside_json_load(write(Path(tool), 200 * 10**6))
        shutil.rmtree(tool)
        yield tool, _shown(ours), _ratio(ours, parsing, memory=True)
