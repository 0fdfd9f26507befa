"""A report's two answers, and its gate."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from oloproof_core.interface import CommandLine, option
from oloproof_core.wording.decisions import found_these_worse, group_of
from oloproof_core.wording.people import biases
from oloproof_core.wording.reports import MOVEMENTS, listed

if TYPE_CHECKING:
    from oloproof_core.report.results import Metric, Report

_MOST_SETBACKS = 10

_LARGE_SHARE = 0.25


def is_it_real(report: Report) -> str:
    """One answer for all criteria together. It names every one that got worse, and first."""
    level = f"{100 * report.confidence_level:g}%"
    approximate = not all(metric.guaranteed for metric in report.metrics)
    caveat = "The method is approximate, so it may be too sure." * approximate
    if not report.compares:
        return (
            f"One run cannot show a change. Its ranges hold at {level} confidence. {caveat}".strip()
        )
    changes = [metric for metric in report.metrics if metric.is_change]
    on_these_cases, setbacks = _on_these_cases(report), list(_setbacks(report))
    sentences = [
        on_these_cases,
        _beyond_these_cases(changes, level, bool(on_these_cases), bool(setbacks)),
        _setbacks_sentence(setbacks),
        _alone(changes),
        caveat,
    ]
    return " ".join(filter(None, sentences))


def _on_these_cases(report: Report) -> str:
    """Losses that a test of the cases themselves found, where the interval shows none."""
    names = [
        f"{d.metric} ({group_of(d)})" if d.where else d.metric
        for d in report.decisions
        if found_these_worse(d) and report.metric(d.metric).movement != "worse"
    ]
    if not (names := list(dict.fromkeys(names))):
        return ""
    return f"These cases got worse on {listed(names, most=len(names))}, beyond run-to-run noise."


def _beyond_these_cases(changes: Sequence[Metric], level: str, follows: bool, marred: bool) -> str:
    """What the intervals show. `follows` a loss on these cases; `marred` by a loss in a part."""
    unclear = [metric.criterion for metric in changes if metric.movement == "unclear"]
    moved = {
        way: names
        for way in MOVEMENTS
        if (names := [metric.criterion for metric in changes if metric.movement == way])
    }
    if not moved and follows:
        return (
            f"The overall change is not established at {level} confidence, because that also "
            "allows for cases that you did not run."
        )
    if not moved:
        each = "the change" if len(unclear) == 1 else "every change"
        return (
            f"Not established: at {level} confidence, {each}{' overall' * marred} could be noise."
        )
    if follows:
        answer = "Overall"
    elif "worse" in moved:
        answer = "Mixed" if "better" in moved else "A real loss"
    elif marred:
        answer = "Mixed"
    elif list(moved) != ["better"]:
        answer = "A real change"
    else:
        answer = "Partly" if unclear else "Yes"
    found = "; ".join(
        f"{listed(names, most=5 if way == 'better' else len(names))} {MOVEMENTS[way]}"
        for way, names in moved.items()
    )
    noise = "is not established beyond these cases" if follows else "could be noise"
    rest = f" The change in {listed(unclear)} {noise}." if unclear else ""
    return f"{answer}, by these scores: at {level} confidence, {found}.{rest}"


def _setbacks(report: Report) -> Iterator[str]:
    """Losses that a criterion's main figure hides: in a group, in its tries or in its total."""
    parts = defaultdict(list)
    for d in report.decisions:
        if (d.where or d.cases or d.statistic) and report.movement(d) == "worse":
            parts[d.metric].append(" ".join(filter(None, [d.statistic, group_of(d), d.cases])))
    for metric in report.metrics:
        if metric.movement in ("worse", None) or metric.better is None:
            continue
        worse = [f"{g.tag}={g.value or '(none)'}" for g in metric.groups if g.movement == "worse"]
        worse = list(dict.fromkeys(worse + parts[metric.criterion]))
        for measure in metric.measures:
            if not (measure.baseline and measure.change):
                continue
            before, after = measure.baseline.estimate or 0, measure.candidate.estimate or 0
            # A try passes when it has the good outcome, whichever way the criterion runs.
            better = "higher" if metric.kind == "pass_fail" else metric.better
            lost = after < before if better == "higher" else after > before
            # A total has no interval, so it is worth a word where it belies a gain, or is large.
            shown = measure.change.lower is not None and measure.change.moved(better)
            large = measure.change.lower is None and abs(after - before) > _LARGE_SHARE * before
            if lost and (shown == "worse" or metric.movement == "better" or large):
                worse = [part for part in worse if part != measure.name]
                yield (
                    f"the {measure.name} of {metric.criterion} "
                    f"{'fell' if after < before else 'rose'} from {metric.amount(before)} to "
                    f"{metric.amount(after)}{' (which could be noise)' * (shown == 'unclear')}"
                )
        if worse:
            yield f"{metric.criterion} got worse for {listed(worse, most=_MOST_SETBACKS)}"


def _setbacks_sentence(setbacks: Sequence[str]) -> str:
    if more := len(setbacks[_MOST_SETBACKS:]):
        setbacks = [*setbacks[:_MOST_SETBACKS], f"and there are more such losses ({more:,})"]
    return f"But {'; '.join(setbacks)}." if setbacks else ""


def _alone(changes: Sequence[Metric]) -> str:
    """Changes that would be established if each were the only criterion."""
    names = [
        f"{metric.criterion} ({metric.movement_alone})"
        for metric in changes
        if metric.movement == "unclear" != metric.movement_alone
    ]
    if not names:
        return ""
    return (
        f"The interval of {listed(names, most=len(names))} leaves out zero, but among "
        f"{len(changes):,} criteria that can be chance."
    )


def can_you_trust_the_judge(report: Report) -> str:
    """One answer for all the judges, with any bias that is established."""
    return f"{_trust(report)} {biases(report.judges)}".rstrip()


def _trust(report: Report) -> str:
    judged = [judge for judge in report.judges if judge.status != "deterministic"]
    trusted = [judge.criterion for judge in judged if judge.trusted]
    if any(decision.reason == "people_contradict_judge" for decision in report.decisions):
        return "Not on this candidate: people's labels do not bear the judge out."
    if not judged:
        return "There is none to trust: code scored every criterion."
    if len(trusted) == len(judged):
        if any(decision.reason == "evaluator_not_validated" for decision in report.decisions):
            return "Not on this run: it was validated under other rubrics."
        if biases(judged):
            return "With care: it was validated against people's labels, but it is biased."
        return "Yes: it was validated against people's labels."
    if report.judge_check is False:
        return "The check is off in this policy, so the judge's scores are taken at their word."
    if trusted:
        return f"Only on {listed(trusted)}."
    if all(judge.status in ("unchecked", "labelled") for judge in judged):
        return "Not yet known: it has not been validated against people's labels."
    return "No: it is not validated."


def gate_line(report: Report, *, for_shell: bool = True) -> str:
    """The outcome. A page or a notebook has no use for the exit status or a flag."""
    if report.gate is None:
        use = f"; add {option('policy')} to use it" * for_shell
        # Only the command line can draft one, whichever interface made the report.
        suggest = CommandLine().command("policy suggest")
        return f"No policy, so nothing was decided. {suggest} drafts one{use}."
    return f"Gate: {report.gate.outcome}" + f" (exit {report.gate.exit_code})" * for_shell
