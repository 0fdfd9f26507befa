"""Times reading a table with long text columns, against polars reading the same file.

Usage: python benchmarks/tables.py [ROWS ...]

Each figure is the least processor time of three readings in one process, so start-up is left out.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from oloproof_core import read_run

TARGET = 2.0
FORMATS = {
    "csv": (pl.DataFrame.write_csv, pl.read_csv),
    "jsonl": (pl.DataFrame.write_ndjson, pl.read_ndjson),
    "parquet": (pl.DataFrame.write_parquet, pl.read_parquet),
}


def table(rows: int) -> pl.DataFrame:
    """An id, about a kilobyte of question and answer, a verdict and a score."""
    random = np.random.default_rng(0)
    words = ["the", "refund,", "order", "was", '"late"', "because", "of", "a", "storm.\n"]
    texts = pl.Series([" ".join(random.choice(words, 90)) for _ in range(5000)])
    ids = pl.select(pl.format("case-{}", pl.int_range(rows))).to_series()
    return pl.DataFrame(
        {
            "id": ids,
            "question": ids + texts.gather(random.integers(5000, size=rows)),
            "answer": ids + texts.gather(random.integers(5000, size=rows)),
            "correct": random.random(rows) < 0.8,
            "quality": random.random(rows).round(3),
        }
    )


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main(sizes: list[int]) -> int:
    missed = False
    for rows in sizes:
        for suffix, (write, read) in FORMATS.items():
            with TemporaryDirectory() as folder:
                write(table(rows), path := Path(folder, f"table.{suffix}"))
                theirs, ours = seconds(partial(read, path)), seconds(partial(read_run, path))
            missed |= ours > TARGET * theirs
            print(
                f"{rows:>9,} {suffix:8} {ours:.2f} s, polars {theirs:.2f} s: x{ours / theirs:.2f}"
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(list(map(int, sys.argv[1:])) or [100_000, 1_000_000]))
