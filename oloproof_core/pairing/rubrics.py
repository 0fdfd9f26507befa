"""Refuses two runs in which a case was graded against different rubrics."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from oloproof_core.errors import FAULTS_LISTED, quote, quote_name, refusal
from oloproof_core.pairing.instruments import mismatch
from oloproof_core.scores.run import Run


def check_same_rubrics(
    runs: Sequence[Run], criteria: Iterable[str], excluded: Sequence[str] = ()
) -> None:
    """Only a case that has a rubric's hash in both runs can show a change."""
    if len(runs) == 1 or any(run.rubrics is None for run in runs):
        return
    first, last = (_rubrics_by_case(run) for run in runs)
    changed = (
        first.join(last, on=["criterion", "case"])
        .filter(pl.col("criterion").is_in(list(criteria)))
        .filter(~pl.col("case").is_in(list(excluded)))
        .filter(pl.col("rubric") != pl.col("rubric_right"))
        .sort("criterion", "case")
        .collect()
    )
    if changed.is_empty():
        return
    faults = [
        f"case {quote(case)} of {quote_name(criterion)} has another rubric."
        for criterion, case in changed.head(FAULTS_LISTED)["criterion", "case"].rows()
    ]
    raise mismatch(
        runs,
        "a rubric or grading prompt changed, and a reworded rubric is another judge. Score the "
        "baseline again: grade its answers with the candidate's rubrics, and compare that export."
        f"\n{refusal(faults, changed.height)}",
    )


def _rubrics_by_case(run: Run) -> pl.LazyFrame:
    sizes = [len(span) for span in run.spans.values()]
    rows = {
        "criterion": pl.Series(list(run.spans)).gather(np.repeat(np.arange(len(sizes)), sizes)),
        "case": run.case_ids.gather(run.rows.case),
        "rubric": run.rubrics,
    }
    stated = pl.LazyFrame(rows).filter(pl.col("rubric") != "")
    return stated.group_by("criterion", "case").agg(pl.col("rubric").unique().sort())
