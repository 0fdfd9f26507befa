"""Measures a judge's verdicts: agreement with people, bias, failures caught, and chance."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from oloproof_core.judges.finding import Finding, Flaw, Judged, Leniency, Look, Shortfall, Table
from oloproof_core.stats.intervals import Method, Tally
from oloproof_core.stats.observations import Estimate

# With fewer good or bad answers than this, a sound judge can miss them all by bad luck.
_TELLING = 3


def measure_verdicts(look: Look, judged: Sequence[Judged]) -> Finding:
    """Measure a judge that passes or fails each answer."""
    bars = look.bars
    known = [(bool(judge), label.passed) for judge, label in judged if label.passed is not None]
    blank, cells = len(judged) - len(known), Counter(known)
    table = Table(cells[True, True], cells[True, False], cells[False, True], cells[False, False])
    # A blank could be a good answer or a bad one, so it is counted as both.
    right, wrong = (blank, 0) if look.at_best else (0, blank)
    filled = Table(*(n + more for n, more in zip(table, (right, wrong, wrong, right), strict=True)))

    outcomes = [float(judge == people) for judge, people in known] + [float(look.at_best)] * blank
    agreement, chance = look.share(outcomes), _exact_test(filled)
    bias, leniency = _bias(look, [judge - people for judge, people in known], blank)
    caught, failures = filled.failures(look.better)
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
        flaw=_flaw(look, table, bias),
        table=table,
        bias=bias,
        chance=chance,
        sharpness=_sharpness(look, table),
    )


def _bias(look: Look, gaps: list[int], blank: int) -> tuple[Estimate, Leniency]:
    """The judge's rate less people's."""
    fillings = [[-1] * blank, [1] * blank]
    if look.at_best:
        cancelling = [-1 if sum(gaps) > 0 else 1] * min(abs(sum(gaps)), blank)
        fillings = [cancelling + [0] * (blank - len(cancelling))] * 2
    lows, highs = (
        Tally.of(gaps + filling or [end], -1, 1)
        for filling, end in zip(fillings, (-1, 1), strict=True)
    )
    lower, upper, _ = Method().at_worst(lows, highs if blank or not gaps else lows, look.level)
    leniency = Leniency(max(highs.mean, 0), max(-lows.mean, 0))
    return Estimate(fmean(gaps) if gaps else None, lower, upper), leniency


def _sharpness(look: Look, table: Table) -> Estimate | None:
    """Its agreement on people's passes, plus that on their fails, less 1."""
    passes = look.share([1.0] * table.both_pass + [0.0] * table.people_only)
    fails = look.share([1.0] * table.both_fail + [0.0] * table.judge_only)
    if passes.estimate is None or fails.estimate is None:
        return None
    return Estimate(
        passes.estimate + fails.estimate - 1,
        passes.lower + fails.lower - 1,
        passes.upper + fails.upper - 1,
    )


def _flaw(look: Look, table: Table, bias: Estimate) -> Flaw | None:
    passes, fails = table.both_pass + table.people_only, table.both_fail + table.judge_only
    if min(passes, fails) >= _TELLING and table.both_pass * fails <= table.judge_only * passes:
        return "blind"
    if look.bars.bias is not None and abs(bias.estimate or 0) >= look.bars.bias:
        return "biased"
    caught, failures = table.failures(look.better)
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
