"""Measures a judge's scores: how often it prefers the answer that people preferred."""

import math
from collections.abc import Sequence
from statistics import median

from oloproof_core.judges.agreement import measure_bias
from oloproof_core.judges.finding import Finding, Judged, Look, Shortfall
from oloproof_core.judges.label import BLANK, Label
from oloproof_core.judges.leniency import Leniency


def measure_scores(look: Look, judged: Sequence[Judged], *, width: float) -> Finding:
    """Measure a judge that scores each answer on a scale of this width."""
    known = [one for one in judged if one.label != BLANK]
    blank = len(judged) - len(known)
    outcomes = _pairs(known, -1 if look.better == "lower" else 1) + [float(look.at_best)] * blank
    concordance = look.share(outcomes)
    # Only people's own scores can show that the judge's run high or low.
    gaps = [judge - label.score for judge, label in known if label.score is not None]
    shortfall: Shortfall = "concordance" if outcomes else "no_pairs"
    return Finding(
        look=look,
        labels=len(judged),
        blank=blank,
        bar=look.bars.concordance,
        outcomes=outcomes,
        main=concordance,
        leniency=_leniency(gaps, blank, width),
        bias=measure_bias(look, gaps, blank, width)[0] if gaps else None,
        width=width,
        shortfalls=[] if outcomes and concordance.lower >= look.bars.concordance else [shortfall],
    )


def good_and_bad(labels: Sequence[Label], sign: int) -> list[tuple[int, int]]:
    """The places of the k-th good answer and the k-th bad one. `sign` is -1 if lower is better."""
    cut = _median_cut([sign * (score or 0) for passed, score, _ in labels if passed is None])
    sides: dict[bool, list[int]] = {True: [], False: []}
    for place, (passed, score, _) in enumerate(labels):
        sides[sign * (score or 0) >= cut if passed is None else passed].append(place)
    return list(zip(sides[True], sides[False], strict=False))


def concordant(good: float, bad: float, sign: int) -> float:
    """1 if the judge's scores prefer the good answer, and half for a tie."""
    return 1.0 if sign * good > sign * bad else 0.5 if good == bad else 0.0


def _pairs(known: list[Judged], sign: int) -> list[float]:
    pairs = good_and_bad([one.label for one in known], sign)
    return [concordant(known[good].judge, known[bad].judge, sign) for good, bad in pairs]


def _median_cut(scores: list[float]) -> float:
    """The least passing score. Those at the median join whichever side is smaller."""
    middle = median(scores) if scores else 0.0
    above, below = sum(s > middle for s in scores), sum(s < middle for s in scores)
    return middle if above <= below else math.nextafter(middle, math.inf)


def _leniency(gaps: list[float], blank: int, width: float) -> Leniency:
    if not gaps:
        return Leniency()
    gap, doubt = (total / (len(gaps) + blank) for total in (sum(gaps), blank * width))
    return Leniency(max(gap + doubt, 0), max(doubt - gap, 0))
