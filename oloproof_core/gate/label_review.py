"""Holds a PASS where people's labels undercut it. Each guard asks the rule again."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from oloproof_core.gate.context import Context
from oloproof_core.gate.evidence import Doubt, Evidence
from oloproof_core.gate.people import steps_for_candidate
from oloproof_core.interface import Step
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.history import History
from oloproof_core.judges.leniency import Leniency
from oloproof_core.judges.measurement import bars_of, measure
from oloproof_core.policy.rule import Rule, State
from oloproof_core.report.judge_results import Measurement


class LabelReview(NamedTuple):
    """Why people's labels hold a rule, and what could settle it."""

    reason: Literal["judge_bias_could_change_outcome", "people_contradict_judge"]
    steps: Sequence[Step] = ()
    blanks: bool = False
    more_labels_help: bool = False
    state: State = "MANUAL_REVIEW"


def review_by_labels(context: Context, rule: Rule, evidence: Evidence) -> LabelReview | None:
    """Asked about every rule that passes, on either basis."""
    criterion, candidate = evidence.criterion, context.runs[-1]
    if rule.basis != "judge" or criterion.deterministic:
        return None

    def measured(history: History, samples: Sequence[Sampled]) -> Measurement | None:
        bars = bars_of(context.policy)
        return measure(history, samples, bars, criterion.better) if samples else None

    own = context.histories[Evaluator.of(candidate.criteria[rule.metric])]
    on_candidate = measured(own, own.samples_on(candidate.id))
    steps = steps_for_candidate(candidate, rule.metric, context.histories, on_candidate)
    if not rule.compares:
        # A candidate that used only some of the pair's judges has an evaluator of its own.
        histories = {h.evaluator: h for h in (own, context.histories[Evaluator.of(criterion)])}
        overall = (measured(history, history.settled_samples) for history in histories.values())
        found = [measurement for measurement in (on_candidate, *overall) if measurement]
        leniency = Leniency.worst(measurement.leniency for measurement in found)
        if not context.passes(rule, evidence.doubting(Doubt(*leniency))):
            blanks = any(measurement.unlabelled for measurement in found)
            return LabelReview("judge_bias_could_change_outcome", steps if blanks else (), blanks)
    if not on_candidate or on_candidate.passes:
        return None
    if context.passes(rule, context.evidence(rule, "people")):
        return None
    blanks, more = bool(on_candidate.unlabelled), bool(on_candidate.labels_needed)
    return LabelReview("people_contradict_judge", steps, blanks, more)
