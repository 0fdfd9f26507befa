"""A report's two answers, and its gate."""

from __future__ import annotations

from typing import TYPE_CHECKING

from oloproof_core.interface import option
from oloproof_core.wording.reports import listed

if TYPE_CHECKING:
    from oloproof_core.report.results import Report

_VERBS = {"worse": "got worse", "rose": "rose", "fell": "fell", "better": "got better"}


def is_it_real(report: Report) -> str:
    """One answer for all criteria together. It names every one that got worse."""
    level = f"{100 * report.confidence_level:g}%"
    approximate = not all(metric.guaranteed for metric in report.metrics)
    caveat = " The method is approximate, so it may be too sure." if approximate else ""
    if not report.compares:
        return f"One run cannot show a change. Its ranges hold at {level} confidence.{caveat}"
    unclear = [metric for metric in report.metrics if metric.movement == "unclear"]
    if alone := [metric.criterion for metric in unclear if metric.movement_alone != "unclear"]:
        caveat = (
            f" The interval of {listed(alone, most=len(alone))} leaves out zero, but among "
            f"{len(report.metrics):,} criteria that can be chance.{caveat}"
        )
    if len(unclear) == len(report.metrics):
        each = "the change" if len(unclear) == 1 else "every change"
        return f"Not established: at {level} confidence, {each} could be noise.{caveat}"
    moved = {
        way: names
        for way in _VERBS
        if (names := [metric.criterion for metric in report.metrics if metric.movement == way])
    }
    changes = "; ".join(
        f"{listed(names, most=5 if way == 'better' else len(names))} {_VERBS[way]}"
        for way, names in moved.items()
    )
    noisy = listed([metric.criterion for metric in unclear])
    rest = f" The change in {noisy} could be noise." if unclear else ""
    answer = "Partly" if unclear else "Yes"
    if list(moved) == ["worse"]:
        answer = "A real loss"
    return f"{answer}, by these scores: at {level} confidence, {changes}.{rest}{caveat}"


def can_you_trust_the_judge(report: Report) -> str:
    """One answer for all the judges."""
    judged = [judge for judge in report.judges if judge.status != "deterministic"]
    trusted = [judge.criterion for judge in judged if judge.trusted]
    if any(decision.reason == "people_contradict_judge" for decision in report.decisions):
        return "Not on this candidate: people's labels do not bear the judge out."
    if not judged:
        return "There is none to trust: code scored every criterion."
    if len(trusted) == len(judged):
        return "Yes: it was validated against people's labels."
    if report.judge_check is False:
        return "The check is off in this policy, so the judge's scores are taken at their word."
    if trusted:
        return f"Only on {listed(trusted)}."
    if all(judge.status in ("unchecked", "labelled") for judge in judged):
        return "Not yet known: it has not been validated against people's labels."
    return "No: it is not validated."


def gate_line(report: Report) -> str:
    """The outcome with its exit status."""
    if report.gate is None:
        return f"No policy, so nothing was decided. Add {option('policy')} to gate a release."
    return f"Gate: {report.gate.outcome} (exit {report.gate.exit_code})"
