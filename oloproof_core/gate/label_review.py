"""Holds a PASS where people's labels undercut it. Each guard asks the rule again."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import comb
from typing import Literal, NamedTuple

from oloproof_core.gate.context import Context
from oloproof_core.gate.evidence import Doubt, Evidence
from oloproof_core.interface import Step
from oloproof_core.judges.agreement import leans_to_candidate
from oloproof_core.judges.finding import Finding
from oloproof_core.judges.leniency import Leniency
from oloproof_core.judges.next_steps import label_step, steps_for_candidate
from oloproof_core.policy.rule import Rule, State
from oloproof_core.stats.observations import Estimate
from oloproof_core.stats.statistic import Statistic

Cause = Literal[
    "same_run",
    "lenient",
    "dull",
    "unvalidated",
    "labels_in_place",
    "labels_alone",
    "labels_outside_sample",
    "labels_on_candidate",
    "narrow_scores",
    "new_rubrics",
]
_REASONS: dict[Cause, str] = {
    "same_run": "runs_identical",
    "lenient": "judge_bias_could_change_outcome",
    "dull": "judge_bias_could_change_outcome",
    "unvalidated": "people_contradict_judge",
    "labels_in_place": "people_contradict_judge",
    "labels_alone": "people_contradict_judge",
    "labels_outside_sample": "people_contradict_judge",
    "labels_on_candidate": "people_contradict_judge",
    "narrow_scores": "judge_bias_could_change_outcome",
    "new_rubrics": "evaluator_not_validated",
}
# A judge that shows nothing of a change could hide any loss.
_LEAST_SHARPNESS = 1e-9
# A margin on scores is the team's own, unless it lets people's pass rate fall by more than this.
_LARGEST_HIDDEN_FALL = 0.2


class LabelReview(NamedTuple):
    """Why people's labels hold a rule, and what could settle it."""

    cause: Cause
    steps: Sequence[Step] = ()
    blanks: bool = False
    shown: Estimate | None = None
    """The figure on the evidence that did not pass, or the judge's fault that holds it."""
    twin: bool = False
    """Labels on another run with the same rows were read too."""

    @property
    def reason(self) -> str:
        """The decision's code."""
        return _REASONS[self.cause]

    @property
    def state(self) -> State:
        """The decision's state."""
        lacking = self.cause in ("same_run", "new_rubrics")
        return "INSUFFICIENT_EVIDENCE" if lacking else "MANUAL_REVIEW"


def review_by_labels(
    context: Context, rule: Rule, evidence: Evidence, *, passes: bool
) -> LabelReview | None:
    """Why labels hold the rule, on either basis. `passes` is its state so far."""
    runs = context.runs_read_by(rule)
    # Labels are kept by run id, so they cannot tell two runs with one id apart.
    if rule.basis == "people" and len(runs) == 2 and runs[0].id == runs[1].id:
        return LabelReview("same_run")
    if not passes:
        return None
    guards = [_contradicted, _overruled]
    if rule.basis == "judge" and not evidence.criterion.deterministic:
        guards = [_lenient, _unvalidated_on_candidate, *guards, _dull, _narrow, _new_rubrics]
    return next(filter(None, (guard(context, rule, evidence) for guard in guards)), None)


def sharpness(context: Context, rule: Rule) -> Estimate | None:
    """The share of a true change that the judge of this comparison shows, if it is measured."""
    if rule.basis != "judge" or not rule.compares or context.criterion(rule).deterministic:
        return None
    people = context.people(rule.metric)
    findings = people.overall or people.on_candidate.values()
    return min(filter(None, (_sharpness_for(rule, found) for found in findings)), default=None)


def _sharpness_for(rule: Rule, found: Finding) -> Estimate | None:
    """A judge's slips compound over tries, so it shows less of a change in j of k."""
    shown, table = found.sharpness, found.table
    if not (rule.tries and table and shown and shown.estimate and shown.estimate > 0):
        return shown
    j, k = rule.tries
    good, bad = (
        sum(comb(k, n) * passed**n * failed ** (k - n) for n in range(j, k + 1))
        / (passed + failed) ** k
        for passed, failed in (
            (table.both_pass, table.people_only),
            (table.judge_only, table.both_fail),
        )
    )
    kept = min((good - bad) / shown.estimate, 1)
    return Estimate(shown.estimate * kept, shown.lower * kept, shown.upper)


def _lenient(context: Context, rule: Rule, evidence: Evidence) -> LabelReview | None:
    people = context.people(rule.metric)
    findings = [*people.on_candidate.values(), *people.overall]
    if evidence.criterion.kind == "preference":
        # Its gap from people's grows with the true lead, so this run's own sample tells most.
        findings = [*people.on_candidate.values()] or people.overall
    # A bias cancels between two runs. A preference has no second run.
    if evidence.sample.baseline or not findings:
        return None
    leniency = Leniency.worst(found.leniency for found in findings)
    if context.passes(rule, evidence.doubting(Doubt(*leniency))):
        # One-sided errors suggest a real lean, which so few labels may well understate.
        leans = (found.bias for found in findings if found.bias and leans_to_candidate(found))
        lean = max(leans, key=lambda bias: bias.upper, default=None)
        if lean is None or context.passes(rule, evidence.doubting(Doubt(lean.upper))):
            return None
        return LabelReview("lenient", shown=lean)
    blank = next((found for found in findings if found.blank), None)
    return LabelReview("lenient", _steps(context, rule, blank), blank is not None)


def _dull(context: Context, rule: Rule, evidence: Evidence) -> LabelReview | None:
    if (shown := sharpness(context, rule)) is None:
        return None
    doubt = Doubt(shrunk_by=max(shown.estimate or 0, _LEAST_SHARPNESS))
    return (
        None if context.passes(rule, evidence.doubting(doubt)) else LabelReview("dull", shown=shown)
    )


def fall_in_pass_rate(context: Context, rule: Rule, change: float | None) -> float:
    """The fall in people's pass rate that this change in a judge's scores stands for, or 0."""
    criterion = context.criterion(rule)
    if rule.basis != "judge" or not rule.compares or rule.quantile or criterion.kind != "score":
        return 0.0
    if not change or change > 0 or not (levels := context.people(rule.metric).record.levels):
        return 0.0
    return min(-change / max(abs(levels.good - levels.bad), _LEAST_SHARPNESS), 1.0)


def _narrow(context: Context, rule: Rule, evidence: Evidence) -> LabelReview | None:
    """Good and bad answers may score so alike that a great loss fits inside the margin."""
    if not any(context.goal(rule) or ()):
        return None
    change = evidence.interval().estimate
    if (fall := fall_in_pass_rate(context, rule, change)) <= _LARGEST_HIDDEN_FALL:
        return None
    if context.passes(rule, evidence.doubting(Doubt(exactly=_as_scored(evidence, fall)))):
        return None
    return LabelReview("narrow_scores", shown=Estimate(fall, fall, fall))


def _as_scored(evidence: Evidence, fall: float) -> float:
    """The change that a judge would show if it used the whole scale."""
    return fall * evidence.criterion.width * (1 if evidence.turned else -1)


def _new_rubrics(context: Context, rule: Rule, evidence: Evidence) -> LabelReview | None:
    if context.policy.require_validated_evaluators and context.people(rule.metric).has_new_rubrics:
        return LabelReview("new_rubrics", [label_step([context.runs[-1].id], rule.metric)])
    return None


def _overruled(context: Context, rule: Rule, evidence: Evidence) -> LabelReview | None:
    people = context.people(rule.metric)
    if rule.basis != "judge" or not (found := people.overruled(evidence.statistic)):
        return None
    credit = Doubt(-found.explained, found.explained)
    if evidence.turned:
        credit = Doubt(found.explained, -found.explained)
    if context.passes(rule, replace(evidence, statistic=found.statistic, doubt=credit)):
        return None
    shown = found.statistic.bounded(evidence.method, evidence.level)
    return LabelReview("labels_on_candidate", shown=shown, twin=bool(people.candidate.twins))


def _unvalidated_on_candidate(
    context: Context, rule: Rule, evidence: Evidence
) -> LabelReview | None:
    """The candidate may have fooled the judge, unless people's labels pass the rule too."""
    people = context.people(rule.metric)
    own = tuple(run.id for run in context.runs_read_by(rule))
    for run_id, found in people.on_candidate.items():
        if found.passes:
            continue
        # A twin's labels may answer the doubt that they raised, and no other.
        twin = run_id != people.candidate.id
        baselines = [(side.id, *side.twins) for side in people.sides[:-1] if rule.compares]
        readings = [own, *product(*baselines, [run_id])] if twin else [own]
        by_people = (people.in_sample(evidence.statistic, *run_ids) for run_ids in readings)
        if not any(_passes_on_labels(context, rule, evidence, one) for one in by_people):
            steps = _steps(context, rule, found)
            return LabelReview("unvalidated", steps, bool(found.blank), twin=twin)
    return None


def _passes_on_labels(context: Context, rule: Rule, evidence: Evidence, labels: Statistic) -> bool:
    """A comparison without a goal is about these very cases, so a sample cannot vouch for it."""
    partial = len(labels.sample.cases) < len(evidence.sample.cases)
    if partial and rule.compares and context.goal(rule) is None:
        return False
    return context.passes(rule, replace(evidence, statistic=labels))


def _contradicted(context: Context, rule: Rule, evidence: Evidence) -> LabelReview | None:
    people, read = context.people(rule.metric), evidence.statistic
    twin = bool(people.candidate.twins)
    for statistic in people.in_place(read):
        if not context.passes(rule, replace(evidence, statistic=statistic)):
            shown = statistic.bounded(evidence.method, evidence.level)
            return LabelReview("labels_in_place", shown=shown, twin=twin)
    if any(context.ask(rule, labels).state == "FAIL" for labels in people.alone(evidence)):
        return LabelReview("labels_alone", twin=twin)
    if rule.basis != "people":
        return None
    # The rule read only the sample, but a failure is a failure wherever it was found.
    everywhere = context.evidence(rule.model_copy(update={"basis": "judge"}))
    everywhere = replace(everywhere, level=evidence.level)
    if context.goal(rule) is not None:
        readings = iter([people.on_every_case(everywhere).doubting(Doubt(plain_mean=True))])
    else:
        readings = people.alone(everywhere, sampled_only=False) if rule.compares else iter([])
    if any(context.ask(rule, labels).state == "FAIL" for labels in readings):
        return LabelReview("labels_outside_sample", twin=twin)
    return None


def _steps(context: Context, rule: Rule, found: Finding | None) -> list[Step]:
    return steps_for_candidate(context.runs[-1], rule.metric, context.histories, found)
