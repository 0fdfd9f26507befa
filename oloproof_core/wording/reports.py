"""The lines of a report about a criterion, a judge or the comparison as a whole."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from oloproof_core.errors import counted
from oloproof_core.interface import Step, command, current
from oloproof_core.wording.people import by_people

if TYPE_CHECKING:
    from oloproof_core.report.judge_results import JudgeStanding
    from oloproof_core.report.label_results import Validation
    from oloproof_core.report.results import Metric, Movement, Report

MOVEMENTS = {"worse": "got worse", "rose": "rose", "fell": "fell", "better": "got better"}
_MOST_JUDGES = 20


def listed(names: Sequence[str], total: int | None = None, most: int = 5) -> str:
    """Names as `a, b and 3 more`."""
    more = (total or len(names)) - len(names[:most])
    words = [*names[:most], f"{more:,} more"] if more else list(names)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counts(metric: Metric) -> str:
    """How many cases are counted, missing and excluded."""
    known = f"{metric.scored} scored" if metric.paired is None else f"{metric.paired} paired"
    short = f" · {metric.incomplete} short of tries" if metric.incomplete else ""
    return f"{known} · {metric.missing} missing · {metric.excluded} excluded{short}"


def means(metric: Metric) -> str:
    """The baseline's and the candidate's mean, over the same cases. A preference has none."""
    if metric.preferences:
        return ""
    return f"{metric.amount(metric.baseline_mean)} → {metric.amount(metric.candidate_mean)}"


def moves(metric: Metric) -> str:
    """How many cases went each way."""
    if chosen := metric.preferences:
        return (
            f"{counted(chosen.wins, 'win')}, {counted(chosen.ties, 'tie')}, "
            f"{counted(chosen.losses, 'loss', 'losses')}"
        )
    if metric.better is None:
        return f"{metric.rose:,} rose, {metric.fell:,} fell, {metric.unchanged:,} stayed"
    return (
        f"{metric.improved:,} improved, {metric.worsened:,} worsened, {metric.unchanged:,} stayed"
    )


def what_moved(metric: Metric) -> str:
    """The two means and the cases that moved, as far as they suit the kind. Empty for one run."""
    if not metric.is_change:
        return ""
    # An amount's figure is no change of means, and its medians stand in a table of their own.
    has_means = metric.kind in ("pass_fail", "score")
    return f"{means(metric)} · {moves(metric)}" if has_means else moves(metric)


def direction(movement: Movement | None, estimate: float | None, metric: Metric) -> str:
    """Which way a change went, and whether that is established."""
    if movement != "unclear":
        return MOVEMENTS[movement] if movement else ""
    if not estimate:
        return "no change shown"
    way = "higher" if estimate > 0 else "lower"
    if metric.better:
        way = "better" if way == metric.better else "worse"
    return f"looks {way}, could be noise"


def how_counted(metric: Metric) -> list[str]:
    """What a reader must know to read the figure, where there is anything."""
    facts = ["Lower is better."] if metric.better == "lower" else []
    if metric.better is None:
        facts.append("Nothing says which way is better.")
    if metric.kind == "amount":
        facts.append(
            "The figure is the typical change: half of the cases changed by more, half by less."
            if metric.is_change
            else "The figure is the median."
        )
    if metric.preferences:
        facts += ["The figure is the candidate's share of wins less its losses.", _orders(metric)]
    elif len(set(metric.tries)) > 1:
        facts.append(
            f"A case has {counted(metric.tries[0], 'try', 'tries')} in the baseline and "
            f"{metric.tries[-1]:,} in the candidate. They are averaged, and each case counts once."
        )
    elif metric.repeats > 1:
        facts.append(f"{metric.repeats} tries a case are averaged, and each case counts once.")
    if metric.incomplete:
        facts.append(
            f"Tries missing from {counted(metric.incomplete, 'case')} are taken at their worst."
        )
    if metric.clusters is not None:
        over_cases = metric.amount(metric.mean_over_cases, change=metric.is_change)
        figure = "median" if metric.kind == "amount" else "mean"
        facts.append(
            f"This is a {figure} over {counted(metric.clusters, 'cluster')}, each counted once; "
            f"over cases it is {over_cases}."
        )
    return facts + by_people(metric)


def _orders(metric: Metric) -> str:
    chosen = metric.preferences
    if not chosen or not chosen.with_several_orders:
        return "Each case was judged in one order, so a bias for position would not show."
    return (
        f"The orders of presentation disagree on {chosen.orders_disagree:,} of "
        f"{counted(chosen.with_several_orders, 'case')} "
        f"({chosen.orders_disagree / chosen.with_several_orders:.0%})."
    )


def missing_cases(metric: Metric, most: int = 5) -> str:
    """The first few missing cases."""
    return f"Missing, and taken at their worst: {listed(metric.missing_ids, metric.missing, most)}."


def largest_drops(metric: Metric) -> str:
    """What to call the cases that moved most in the wrong direction."""
    return "Largest drops" if metric.better == "higher" else "Largest rises"


def judge_title(judge: JudgeStanding | Validation, criteria: Sequence[str] = ()) -> str:
    """The criterion, or several that share its standing, with the judges if there are any."""
    title = listed(criteria or [judge.criterion])
    by_code = getattr(judge, "status", None) == "deterministic"
    return f"{title}, judged by {listed(judge.judges)}" if judge.judges and not by_code else title


def judged(report: Report) -> list[JudgeStanding]:
    """The standings worth showing. An amount is measured, so it has no judge to speak of."""
    return [judge for judge in report.judges if not (judge.kind == "amount" and judge.trusted)]


def judge_lines(report: Report) -> list[tuple[str, str]]:
    """A title and a summary for each judge. Criteria that stand alike share one."""
    alike = defaultdict(list)
    for judge in judged(report):
        names = () if judge.status == "deterministic" else tuple(judge.judges)
        alike[names, judge.summary].append(judge)
    standings = list(alike.values())
    if len(standings) > _MOST_JUDGES:
        standings.sort(key=lambda same: same[0].trusted)
    lines = [
        (judge_title(same[0], [judge.criterion for judge in same]), same[0].summary)
        for same in standings[:_MOST_JUDGES]
    ]
    if rest := sum(map(len, standings[_MOST_JUDGES:])):
        lines.append((counted(rest, "more criterion", "more criteria"), "See the JSON report."))
    return lines


def next_steps(report: Report, most: int = 3) -> list[str]:
    """What to do, in the user's interface, for the first few rules and judges."""
    return [line for steps in _recipes(report)[:most] for line in current().steps(steps)]


def next_step(report: Report) -> tuple[str, list[str]] | None:
    """The one thing to do first, and how. Importing labels names the step after it."""
    if not (recipes := _recipes(report)):
        return None
    step = recipes[0][0]
    what = "validate the judge" if step.action == "validate" else "have people label a blind sample"
    waits = any(d.steps or d.reason.startswith("evaluator_") for d in report.decisions)
    lead = "Next" if waits or not report.gate else "To be surer"
    return f"{lead}, {what}:", current().steps([step])


def _recipes(report: Report) -> list[tuple[Step, ...]]:
    ruled = {d.metric for d in report.decisions if d.basis == "judge"}
    recipes = [decision.steps for decision in report.decisions] + [
        judge.steps for judge in report.judges if judge.criterion in ruled or not report.gate
    ]
    return list(dict.fromkeys(tuple(steps) for steps in recipes if steps))


def asides(report: Report) -> list[str]:
    """Notes on what was not compared, excluded or new, and on how the files were read."""
    lone, why = report.not_compared, "in one file only or scored by other checks"
    return [
        *([f"Not compared, being {why}: {listed(lone, most=20)}."] if lone else []),
        *(
            f"Excluded by {policy.name}: {listed(policy.excluded_ids, policy.excluded, 20)}."
            for policy in report.policies
            if policy.excluded
        ),
        *_new_cases(report),
        *report.notes,
    ]


def _new_cases(report: Report) -> Iterator[str]:
    """One note for all the criteria that have the same new cases."""
    criteria = defaultdict(list)
    for metric in report.metrics:
        if metric.new_cases and metric.is_change:
            criteria[metric.new_cases, tuple(metric.new_ids)].append(metric.criterion)
    strict = [policy.name for policy in report.policies if policy.new_cases == "missing"]
    fate = "counted as missing" if strict or not report.policies else "not compared"
    if 0 < len(strict) < len(report.policies):
        fate += f" by {listed(strict)}"
    for (count, ids), names in criteria.items():
        of = f" of {listed(names)}" * (len(names) < len(report.metrics))
        yield f"{counted(count, 'new case')}{of}, {fate}: {listed(ids, count, 10)}."


def stage_line(report: Report) -> str:
    """The stage, the attempt and the cases saved. Empty where there are no stages."""
    if (stage := report.stage) is None:
        return ""
    read = (
        f"Stage {stage.number} of {stage.out_of}, attempt {stage.attempt}: "
        f"{counted(stage.cases, 'case')} read"
    )
    if stage.settled:
        return f"{read}, {stage.cases_saved:,} saved. No further stage is needed."
    return f"{read}, {stage.cases_saved:,} not yet run. {command('scores next')} lists the next."
