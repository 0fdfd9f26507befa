"""Measures a judge's verdicts or preferences: agreement, bias, failures caught, and chance."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from oloproof_core.judges.finding import Finding, Flaw, Judged, Look, Shortfall, Table
from oloproof_core.judges.label import choice_of
from oloproof_core.judges.leniency import Leniency
from oloproof_core.stats.intervals import Method, Tally
from oloproof_core.stats.observations import Estimate

# With fewer good or bad answers than this, a sound judge can miss them all by bad luck.
_TELLING = 3
# The chance of a fair judge's errors being so one-sided. Three of three is just below it.
_SUSPECT_LEAN = 0.13

_Cells: TypeAlias = Counter[tuple[float, float]]
"""Cases by the judge's value and people's."""


def measure_choices(look: Look, judged: Sequence[Judged], *, low: float) -> Finding:
    """Measure a judge that chooses 1 or `low`: 0 for a fail, or -1 for the baseline, with ties."""
    bars, values, cells = look.bars, _Cells(), _Cells()
    for (judge, label), count in Counter(judged).items():
        if (people := label.choice) is not None:
            values[judge, people] += count
            cells[choice_of(judge), people] += count
    blank = len(judged) - cells.total()
    # A blank could be a good answer or a bad one, so it is counted as both.
    guesses = [(1, 1), (low, low)] if look.at_best else [(1, low), (low, 1)]
    filled = cells + _Cells(dict.fromkeys(guesses, blank))

    agreed = sum(count for (judge, people), count in cells.items() if judge == people)
    outcomes = [1.0] * agreed + [0.0] * (cells.total() - agreed) + [float(look.at_best)] * blank
    agreement, chance = look.share(outcomes), _exact_test(_corners(filled, low))
    gaps = [judge - people for judge, people in values.elements()]
    bias, leniency = measure_bias(look, gaps, blank, 1 - low)
    caught, failures = _failures(look, filled, low)
    falls_short: dict[Shortfall, bool] = {
        "agreement": agreement.lower < bars.agreement,
        "bias": bars.bias is not None and max(-bias.lower, bias.upper) > bars.bias,
        "chance": chance > look.alpha,
        "failures_caught": failures > 0 and caught / failures < bars.failures_caught,
    }
    return Finding(
        look=look,
        labels=len(judged),
        blank=blank,
        bar=bars.agreement,
        outcomes=outcomes,
        main=agreement,
        leniency=leniency,
        shortfalls=[shortfall for shortfall, holds in falls_short.items() if holds],
        flaw=_flaw(look, cells, low, bias),
        cells=cells,
        table=None if low else _corners(cells, low),
        failures=_failures(look, cells, low),
        kappa=_kappa(cells),
        bias=bias,
        chance=chance,
        sharpness=_sharpness(look, values, low),
    )


def measure_bias(
    look: Look, gaps: list[float], blank: int, width: float
) -> tuple[Estimate, Leniency]:
    """The mean of the judge's values less people's, on a scale of this width."""
    total, fillings = math.fsum(gaps), [[-width] * blank, [width] * blank]
    if look.at_best:
        steps = (min(max(abs(total) - n * width, 0), width) for n in range(blank))
        fillings = [[math.copysign(step, -total) + 0.0 for step in steps]] * 2
    lows, highs = (
        Tally.of(gaps + filling or [end], -width, width)
        for filling, end in zip(fillings, (-width, width), strict=True)
    )
    lower, upper, _ = Method().at_worst(lows, highs if blank or not gaps else lows, look.level)
    leniency = Leniency(max(highs.mean, 0), max(-lows.mean, 0))
    return Estimate(total / len(gaps) if gaps else None, lower, upper), leniency


def leans_to_candidate(found: Finding) -> bool:
    """Whether a preference judge's errors favour the candidate more than a fair one's would."""
    if found.table or not found.cells:
        return False
    errors = [(judge > people, n) for (judge, people), n in found.cells.items() if judge != people]
    favouring, size = sum(n for up, n in errors if up), sum(n for _, n in errors)
    as_many = (_log_choose(size, k) - size * math.log(2) for k in range(favouring, size + 1))
    return sum(map(math.exp, as_many)) < _SUSPECT_LEAN


def _corners(cells: _Cells, low: float) -> Table:
    """The cases on which neither side said that it was a tie."""
    return Table(cells[1, 1], cells[1, low], cells[low, 1], cells[low, low])


def _failures(look: Look, cells: _Cells, low: float) -> tuple[int, int]:
    """A preference's failure is a case on which people chose the baseline."""
    if not low:
        return _corners(cells, low).failures(look.better)
    return cells[low, low], sum(count for (_, people), count in cells.items() if people == low)


def _kappa(cells: Mapping[tuple[float, float], int]) -> float | None:
    """Cohen's: how much of the way from chance agreement to full agreement the judge gets."""
    size = sum(cells.values())
    agreed = sum(count for (judge, people), count in cells.items() if judge == people)
    by_chance = sum(n * m for a, n in cells.items() for b, m in cells.items() if a[0] == b[1])
    return (size * agreed - by_chance) / (size**2 - by_chance) if by_chance < size**2 else None


def _sharpness(look: Look, values: _Cells, low: float) -> Estimate | None:
    """The gap between its means where people chose each end, as a share of the scale."""
    high_end, low_end = (
        look.share([(judge - low) / (1 - low) for judge, said in values.elements() if said == end])
        for end in (1, low)
    )
    if high_end.estimate is None or low_end.estimate is None:
        return None
    return Estimate(
        high_end.estimate - low_end.estimate,
        high_end.lower - low_end.upper,
        high_end.upper - low_end.lower,
    )


def _flaw(look: Look, cells: _Cells, low: float, bias: Estimate) -> Flaw | None:
    table = _corners(cells, low)
    passes, fails = table.both_pass + table.people_only, table.both_fail + table.judge_only
    if min(passes, fails) >= _TELLING and table.both_pass * fails <= table.judge_only * passes:
        return "blind"
    if look.bars.bias is not None and abs(bias.estimate or 0) >= look.bars.bias:
        return "biased"
    caught, failures = _failures(look, cells, low)
    if caught + _TELLING <= look.bars.failures_caught * failures:
        return "misses_failures"
    return None


def _exact_test(table: Table) -> float:
    """Fisher's one-sided p."""
    judge_passes = table.both_pass + table.judge_only
    people_pass = table.both_pass + table.people_only
    people_fail = table.both_fail + table.judge_only
    whole = _log_choose(people_pass + people_fail, judge_passes)
    tail = sum(
        math.exp(_log_choose(people_pass, k) + _log_choose(people_fail, judge_passes - k) - whole)
        for k in range(table.both_pass, min(people_pass, judge_passes) + 1)
    )
    return min(tail, 1.0)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
