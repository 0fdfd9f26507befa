"""Measures a judge's verdicts: agreement with people, bias, and whether it beats chance."""

import math
from collections import Counter
from statistics import fmean

from oloproof_core.errors import counted
from oloproof_core.judges.leniency import Leniency
from oloproof_core.judges.look import Finding, Judged, Look, figure
from oloproof_core.report.judge_results import Confusion, Measurement
from oloproof_core.stats.intervals import Method, Tally
from oloproof_core.stats.observations import Estimate

# With fewer good or bad answers than this, a sound judge can miss them all by bad luck.
_TELLING = 3


def measure_verdicts(look: Look, judged: list[Judged]) -> Finding:
    bars = look.bars
    known = [(bool(judge), label.passed) for judge, label in judged if label.passed is not None]
    blank, cells = len(judged) - len(known), Counter(known)
    table = Confusion(
        both_pass=cells[True, True],
        judge_only=cells[True, False],
        people_only=cells[False, True],
        both_fail=cells[False, False],
    )
    outcomes = [float(judge == people) for judge, people in known] + [0.0] * blank
    agreement = look.share(outcomes, bars.agreement)
    gaps = [judge - people for judge, people in known]
    lows, highs = (Tally.of(gaps + [end] * blank or [end], -1, 1) for end in (-1, 1))
    lower, upper, _ = Method().at_worst(lows, highs, look.level)
    bias = figure(Estimate(fmean(gaps) if gaps else None, lower, upper), bars.bias, change=True)
    chance = _exact_test(table, blank)

    shortfalls, flaw = [], None
    if agreement.lower < bars.agreement:
        shortfalls.append(
            f"Its agreement with people could be below the bar of {100 * bars.agreement:g}%."
        )
    if bars.bias is not None and max(-lower, upper) > bars.bias:
        shortfalls.append(
            f"Its pass rate could differ from people's by over {100 * bars.bias:g} points."
        )
        if abs(bias.estimate or 0) >= bars.bias:
            flaw = "its measured bias is itself past the bar"
    good, bad = table.both_pass + table.people_only, table.both_fail + table.judge_only
    if chance > look.alpha:
        shortfalls.append("It is not shown to tell good answers from bad better than chance.")
        if min(good, bad) >= _TELLING and table.both_pass * bad <= table.judge_only * good:
            flaw = "it passes bad answers as readily as good ones"
    measurement = Measurement(
        labels=len(judged),
        blank=blank,
        look=look.number,
        level=look.level,
        bar=bars.agreement,
        table=table,
        agreement=agreement,
        bias=bias,
        chance=chance,
        leniency=Leniency(max(highs.mean, 0), max(-lows.mean, 0)),
        shortfalls=shortfalls,
        summary=f"agrees with people on {agreement.text} of {counted(len(judged), 'case')}, "
        f"and caught {table.both_fail:,} of their {counted(bad, 'failure')}",
    )
    return Finding(measurement, agreement, outcomes, flaw)


def _exact_test(table: Confusion, blank: int) -> float:
    """Fisher's one-sided p. Each blank counts as both kinds of mistake."""
    judge_passes = table.both_pass + table.judge_only + blank
    people_pass = table.both_pass + table.people_only + blank
    people_fail = table.both_fail + table.judge_only + blank
    whole = _log_choose(people_pass + people_fail, judge_passes)
    tail = sum(
        math.exp(_log_choose(people_pass, k) + _log_choose(people_fail, judge_passes - k) - whole)
        for k in range(table.both_pass, min(people_pass, judge_passes) + 1)
    )
    return min(tail, 1.0)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
