"""What people would make of each run, going by its labelled sample. It is never decided on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oloproof_core._util.arrays import Floats, Mask
from oloproof_core.gate.context import Context
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.history import History
from oloproof_core.labels.run_labels import RunLabels
from oloproof_core.stats.melded import Share, melded
from oloproof_core.stats.observations import Estimate
from oloproof_core.stats.statistic import Mean
from oloproof_core.stats.tries import Sample, Tries

# Fewer labels say next to nothing, and cannot validate a judge.
_FEWEST = 10
# With fewer cases to a label, the doubt about the judge's own rate costs more than it saves.
CASES_TO_A_LABEL = 2


class ByPeople(NamedTuple):
    """People's figure for one side of a comparison, or for the change if `side` is None."""

    side: int | None
    shown: Estimate
    judge: float | None
    labels: int
    blank: int
    is_melded: bool = False


class _Labels(NamedTuple):
    """Over a sample's cases."""

    values: Floats
    sampled: Mask
    judged: Floats


def peoples_figures(context: Context, name: str) -> list[ByPeople]:
    """One for each run with a labelled sample, and one for the change if both have."""
    sample, sides = context.overall[name].sample, context.people(name).sides
    labelled = {n: found for n, side in enumerate(sides) if (found := _labels(side, sample))}
    figures = []
    for index, labels in labelled.items():
        own = replace(sample, candidate=sample.sides[index], baseline=None)
        figure = _alone(context, own, [labels], index)
        if figure and _can_meld(sides[index], own, figure):
            figure = _melded(context, own, labels, figure)
        figures.append(figure)
    if len(labelled) == 2 and sides[0].id != sides[1].id:
        figures.append(_alone(context, sample, list(labelled.values()), None))
    return [figure for figure in figures if figure]


def _labels(side: RunLabels, sample: Sample) -> _Labels | None:
    """Finished samples if there are any, so that starting a larger one spoils nothing."""
    samples = _telling(side.history.samples_on(side.id))
    if not samples:
        return None
    finished = [one for one in samples if side.history.is_complete(one)]
    said, cases = side.said(side.id), sample.cases
    return _Labels(
        said.agreed[cases], side.cases_of(finished or samples)[cases], said.judged_lows[cases]
    )


def _telling(samples: Sequence[Sampled]) -> list[Sampled]:
    return [sample for sample in samples if len(sample.cases) >= _FEWEST]


def _alone(
    context: Context, sample: Sample, labels: Sequence[_Labels], side: int | None
) -> ByPeople | None:
    sampled = np.all([one.sampled for one in labels], axis=0)
    if not sampled.any():
        return None
    *baseline, candidate = (Tries.single(one.values[sampled]) for one in labels)
    mean = Mean(
        replace(sample.where(sampled), candidate=candidate, baseline=next(iter(baseline), None))
    )
    if not (known := int(mean.known.sum())):
        return None
    shown = mean.bounded(context.method, context.level)
    return ByPeople(side, shown, Mean(sample).estimate, known, int(sampled.sum()) - known)


def _can_meld(side: RunLabels, sample: Sample, alone: ByPeople) -> bool:
    """Chosen by how the labels were collected, and never by what they say."""
    unscored = int((sample.candidate.counts - sample.candidate.scored).sum())
    return (
        side.subject.criterion.kind == "pass_fail"
        and sample.clusters is None
        and len(sample.cases) >= CASES_TO_A_LABEL * (alone.labels + alone.blank)
        # Unscored tries are taken at their worst, which soon costs more than the judge saves.
        and unscored <= 0.25 * len(sample.candidate.values) / alone.labels**0.5
        and not _would_be_a_free_look(side.history)
    )


def _would_be_a_free_look(history: History) -> bool:
    """A melded interval narrows as the judge agrees, so it could tell a team when to stop.

    So once a sample has grown, it waits for an attempt. A validated judge has nothing to gain.
    """
    if history.validation or not history.labelled_since_attempt:
        return False
    sizes = {len(sample.cases) for sample in _telling(history.samples)}
    return bool(history.looks) or len(sizes) > 1


def _melded(context: Context, sample: Sample, labels: _Labels, alone: ByPeople) -> ByPeople:
    tries = sample.candidate
    verdicts = tries.mean(tries.values, 0, 1).values[sample.known]
    # A blank's judge value is not recorded, so it goes by its case's first try.
    judged = np.where(np.isnan(labels.judged), tries.values[tries.starts], labels.judged)
    groups = [labels.values[labels.sampled & (judged == verdict)] for verdict in (1, 0)]
    if not any(np.isfinite(group).any() for group in groups):
        return alone

    def with_blanks_as(blank: float | None) -> Estimate:
        shares = (
            Share(float(np.nansum(group)), int(np.isfinite(group).sum()))
            if blank is None
            else Share(float(np.nan_to_num(group, nan=blank).sum()), len(group))
            for group in groups
        )
        passed, failed = shares
        return melded(Share(float(verdicts.sum()), len(verdicts)), passed, failed, context.level)

    estimate, lower, upper = with_blanks_as(None)
    if alone.blank:
        lower, upper = with_blanks_as(0).lower, with_blanks_as(1).upper
    scored = float(sample.known.mean())
    shown = Estimate(estimate, lower * scored, 1 - (1 - upper) * scored)
    return alone._replace(shown=shown, is_melded=True)
