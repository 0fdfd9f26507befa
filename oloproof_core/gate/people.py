"""A criterion as people's labels have it, for `basis: people`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from oloproof_core.interface import Step
from oloproof_core.judges.evaluator import Evaluator, verdict_serving
from oloproof_core.judges.history import Histories
from oloproof_core.judges.measurement import FIRST_SAMPLE
from oloproof_core.report.judge_results import Measurement
from oloproof_core.scores.run import Criterion, Run
from oloproof_core.stats.tries import Sample, Tries


def by_people(
    sample: Sample,
    criterion: Criterion,
    runs: Sequence[Run],
    case_ids: pl.Series,
    histories: Histories,
) -> Sample:
    """The cases as far as every run's sample reaches, with those not labelled at their worst.

    That includes a case which one run lacks, so dropping hard cases gains nothing here either.
    """
    ids = case_ids.gather(sample.cases).to_list()
    records = [histories[Evaluator.of(run.criteria[criterion.name])] for run in runs]
    reach: dict[Evaluator, bytes] = {}
    for run, history in zip(runs, records, strict=True):
        if samples := history.samples_on(run.id):
            last = max(history.evaluator.rank(one.cases[-1]) for one in samples)
            if max(len(one.cases) for one in samples) < len(run.cases_of(criterion.name)):
                reach[history.evaluator] = min(last, reach.get(history.evaluator, last))
    sampled = np.ones(len(ids), bool)
    for evaluator, last in reach.items():
        sampled &= np.fromiter((evaluator.rank(case) <= last for case in ids), bool, len(ids))
    rows = np.flatnonzero(sampled)
    # A slice that the sample missed has no labels to go by: all of its cases are unknown.
    seen = sample.where(rows) if rows.size else sample
    sides = []
    for run, history in zip(runs, records, strict=True):
        values = np.full(len(seen.cases), np.nan)
        if history.samples_on(run.id):
            for position, row in enumerate(rows.tolist()):
                label = history.label((run.id, ids[row]))
                value = label.score if criterion.kind == "score" else label.passed
                values[position] = np.nan if value is None else value
        sides.append(Tries.single(values))
    return replace(seen, candidate=sides[-1], baseline=sides[0] if len(sides) == 2 else None)


def steps_for_people(runs: Sequence[Run], criterion: str, histories: Histories) -> list[Step]:
    """Fill the largest sample that any of the runs has, or start one."""
    size = max(_sample_size(run, criterion, histories) for run in runs)
    ids = tuple(dict.fromkeys(run.id for run in runs))
    return [Step("label", criterion, ids, size or FIRST_SAMPLE)]


def steps_for_candidate(
    run: Run, criterion: str, histories: Histories, measured: Measurement | None
) -> list[Step]:
    """Fill the run's sample or extend it, if either could help. `measured` is on that sample."""
    if not measured or not (measured.unlabelled or measured.labels_needed):
        return []
    size = _sample_size(run, criterion, histories)
    verdict = verdict_serving(run.criteria[criterion], run.criteria)
    if verdict and _sample_size(run, verdict.name, histories) >= size:
        criterion = verdict.name
    return [Step("label", criterion, (run.id,), measured.labels_needed or size)]


def _sample_size(run: Run, criterion: str, histories: Histories) -> int:
    samples = histories[Evaluator.of(run.criteria[criterion])].samples_on(run.id)
    return max((len(sample.cases) for sample in samples), default=0)
