"""Freshly simulated scores files of any shape."""

from pathlib import Path

import numpy as np
import polars as pl


def scores_frame(
    cases: int, criteria: int, gain: float, seed: int, clusters: int = 0
) -> pl.DataFrame:
    """Criteria alternate as scores and verdicts. Rows are shuffled, as parallel runs leave them."""
    ease = np.random.default_rng(cases).normal(0.72, 0.15, cases)
    dice = np.random.default_rng(seed)
    case, criterion = np.divmod(dice.permutation(cases * criteria), criteria)
    score = np.clip(ease[case] + gain + dice.normal(0, 0.12, len(case)), 0, 1).round(3)
    is_score = pl.col("number") % 2 == 0
    frame = pl.DataFrame({"case": case, "number": criterion, "value": score}).select(
        case_id=pl.format("case-{}", "case"),
        criterion=pl.format("m{}", "number"),
        score=pl.when(is_score).then("value"),
        passed=pl.when(~is_score).then(pl.col("value") >= 0.7),
        score_min=pl.when(is_score).then(0),
        score_max=pl.when(is_score).then(1),
        judge=pl.lit("simulated-judge"),
        judge_version=pl.lit("v1"),
        cluster=pl.format("group-{}", pl.col("case") % (clusters or 1)),
    )
    return frame if clusters else frame.drop("cluster")


def write_pair(
    folder: Path,
    cases: int,
    criteria: int = 2,
    suffix: str = "csv",
    clusters: int = 0,
    seed: int = 1,
) -> list[Path]:
    paths = []
    for index, name in enumerate(("before", "after")):
        frame = scores_frame(cases, criteria, 0.005 * index, 2 * seed + index, clusters)
        paths.append(folder / f"{name}-{cases}-{criteria}-{clusters}-{seed}.{suffix}")
        writers = {
            "csv": frame.write_csv,
            "jsonl": frame.write_ndjson,
            "parquet": frame.write_parquet,
        }
        writers[suffix](paths[-1])
    return paths


def write_tables(folder: Path, cases: int, systems: int, topics: int = 20) -> list[Path]:
    """A team's own table for each system: a verdict, a cost, a topic and some text."""
    paths = []
    for system in range(systems):
        dice = np.random.default_rng([cases, system])
        table = pl.DataFrame(
            {
                "id": [f"case-{case}" for case in range(cases)],
                "answer": "Thank you for asking. Your order has been sent.",
                "topic": [f"topic-{case % topics}" for case in range(cases)],
                "correct": dice.random(cases) < 0.7 + system / 200,
                "cost": dice.lognormal(-3, 1, cases).round(6),
            }
        )
        paths.append(folder / f"system-{system}-{cases}.csv")
        table.write_csv(paths[-1])
    return paths


def write_preferences(folder: Path, cases: int) -> Path:
    words = np.random.default_rng(cases).choice(["candidate", "baseline", "tie"], cases)
    frame = pl.DataFrame({"case_id": [f"case-{case}" for case in range(cases)], "preferred": words})
    frame.with_columns(criterion=pl.lit("better")).write_csv(
        path := folder / f"preferred-{cases}.csv"
    )
    return path
