"""How a judge has erred on sampled answers, for weighing labels that are no sample."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from oloproof_core.judges.evaluator import FIRST_SAMPLE
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.history import History


class Levels(NamedTuple):
    """A judge's mean score for the answers that people failed, and for those they passed."""

    bad: float
    good: float


class Record(NamedTuple):
    """A judge's usual errors."""

    overrated: float
    """By how much it rates an answer too well, on average. Errors the other way count as none."""
    levels: Levels | None
    """For a score judge, where people gave both verdicts and no scores."""


def record_of(history: History, samples: Sequence[Sampled], sign: int) -> Record:
    """Its record on these samples. `sign` is -1 if lower is better."""
    evaluator, votes = history.evaluator, history.votes
    labels = votes.labels_of(sorted({answer for sample in samples for answer in sample.answers()}))
    judged = [(votes.judged[run][case] or 0.0, label) for (run, case), label in labels.items()]
    levels = None
    if evaluator.kind == "score":
        bad, good = (
            [judge for judge, label in judged if label.score is None and label.passed is verdict]
            for verdict in (False, True)
        )
        levels = Levels(fmean(bad), fmean(good)) if bad and good else None
        gaps = [judge - label.score for judge, label in judged if label.score is not None]
        if levels:
            gaps += [judge - levels.bad for judge in bad] + [judge - levels.good for judge in good]
    else:
        gaps = [judge - label.choice for judge, label in judged if label.choice is not None]
    # One error more than was seen, since a clean sample does not show a perfect judge.
    total = sum(max(sign * gap, 0) for gap in gaps) + evaluator.high - evaluator.low
    return Record(total / max(len(gaps), FIRST_SAMPLE), levels)
