"""Measures a judge's scores: how often it prefers the answer that people preferred."""

import math
from collections.abc import Sequence
from statistics import median

from oloproof_core.judges.finding import Finding, Judged, Leniency, Look, Shortfall
from oloproof_core.judges.votes import BLANK


def measure_scores(look: Look, judged: Sequence[Judged], *, width: float) -> Finding:
    """Measure a judge that scores each answer on a scale of this width."""
    known = [one for one in judged if one.label != BLANK]
    blank = len(judged) - len(known)
    outcomes = _pairs(known, -1 if look.better == "lower" else 1) + [float(look.at_best)] * blank
    concordance = look.share(outcomes)
    shortfall: Shortfall = "concordance" if outcomes else "no_pairs"
    return Finding(
        look=look,
        labels=len(judged),
        blank=blank,
        bar=look.bars.concordance,
        outcomes=outcomes,
        main=concordance,
        leniency=_leniency(known, blank, width),
        shortfalls=[] if outcomes and concordance.lower >= look.bars.concordance else [shortfall],
    )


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
