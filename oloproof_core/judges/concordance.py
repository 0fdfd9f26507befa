"""Measures a judge's scores: how often it prefers the answer that people preferred."""

import math
from statistics import median

from oloproof_core.errors import counted
from oloproof_core.judges.history import BLANK
from oloproof_core.judges.leniency import Leniency
from oloproof_core.judges.look import Finding, Judged, Look
from oloproof_core.report.judge_results import Measurement
from oloproof_core.scores.run import Better


def measure_scores(
    look: Look, judged: list[Judged], *, better: Better | None, width: float
) -> Finding:
    bar = look.bars.concordance
    known = [one for one in judged if one.label != BLANK]
    blank = len(judged) - len(known)
    outcomes = _pairs(known, -1 if better == "lower" else 1) + [0.0] * blank
    concordance = look.share(outcomes, bar)
    shortfalls = []
    if not outcomes:
        shortfalls.append("The sample lacks either a good answer or a bad one to compare.")
    elif concordance.lower < bar:
        shortfalls.append(
            "The chance that it scores a good answer better than a bad one could be below "
            f"the bar of {100 * bar:g}% (a coin manages 50%)."
        )
    measurement = Measurement(
        labels=len(judged),
        blank=blank,
        look=look.number,
        level=look.level,
        bar=bar,
        concordance=concordance,
        pairs=len(outcomes),
        leniency=_leniency(known, blank, width),
        shortfalls=shortfalls,
        summary=f"prefers the answer that people preferred in {concordance.text} of "
        f"{counted(len(outcomes), 'pair')} from {counted(len(judged), 'case')}",
    )
    return Finding(measurement, concordance, outcomes)


def _pairs(known: list[Judged], sign: int) -> list[float]:
    """The k-th good answer against the k-th bad one: 1 if the judge prefers it, half for a tie."""
    cut = _median_cut([sign * (score or 0) for _, (passed, score) in known if passed is None])
    sides: dict[bool, list[float]] = {True: [], False: []}
    for judge, (passed, score) in known:
        sides[sign * (score or 0) >= cut if passed is None else passed].append(sign * judge)
    return [
        1.0 if good > bad else 0.5 if good == bad else 0.0
        for good, bad in zip(sides[True], sides[False], strict=False)
    ]


def _median_cut(scores: list[float]) -> float:
    """The least passing score. Those at the median join whichever side is smaller."""
    middle = median(scores) if scores else 0.0
    above, below = sum(s > middle for s in scores), sum(s < middle for s in scores)
    return middle if above <= below else math.nextafter(middle, math.inf)


def _leniency(known: list[Judged], blank: int, width: float) -> Leniency:
    """Only people's own scores can show that the judge's run high or low."""
    gaps = [judge - label.score for judge, label in known if label.score is not None]
    if not gaps:
        return Leniency()
    gap, doubt = (total / (len(gaps) + blank) for total in (sum(gaps), blank * width))
    return Leniency(max(gap + doubt, 0), max(doubt - gap, 0))
