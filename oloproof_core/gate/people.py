"""A criterion as people's labels have it, for `basis: people`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.history import Histories
from oloproof_core.pairing.align import Paired, paired_from
from oloproof_core.scores.run import Run


def by_people(
    paired: Paired, runs: Sequence[Run], case_ids: pl.Series, histories: Histories
) -> Paired:
    """The cases as far as every run's sample reaches, with those not labelled at their worst.

    That includes a case which one run lacks, so dropping hard cases gains nothing here either.
    """
    criterion, seen = paired.criterion, paired.candidate
    ids = case_ids.gather(seen.cases).to_list()
    records = [histories[Evaluator.of(run.criteria[criterion.name])] for run in runs]
    reach: dict[Evaluator, bytes] = {}
    for run, history in zip(runs, records, strict=True):
        if samples := history.samples_on(run.id):
            last = max(history.evaluator.rank(sample.cases[-1]) for sample in samples)
            if max(len(sample.cases) for sample in samples) < len(run.cases_of(criterion.name)):
                reach[history.evaluator] = min(last, reach.get(history.evaluator, last))
    sampled = np.ones(len(ids), bool)
    for evaluator, last in reach.items():
        sampled &= np.fromiter((evaluator.rank(case) <= last for case in ids), bool, len(ids))
    rows = np.flatnonzero(sampled)
    # A slice that the sample missed has no labels to go by: all of its cases are unknown.
    seen = seen.where(rows) if rows.size else seen
    sides = []
    for run, history in zip(runs, records, strict=True):
        values = np.full(len(seen.cases), np.nan)
        if history.samples_on(run.id):
            for position, row in enumerate(rows.tolist()):
                label = history.label((run.id, ids[row]))
                value = label.score if criterion.kind == "score" else label.passed
                values[position] = np.nan if value is None else value
        lows, highs = (np.nan_to_num(values, nan=end) for end in (criterion.low, criterion.high))
        sides.append(replace(seen, values=values, lows=lows, highs=highs, repeats=1))
    return paired_from(criterion, sides)
