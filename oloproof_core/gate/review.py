"""Turns a PASS into MANUAL_REVIEW where other evidence at hand undercuts it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from oloproof_core.gate.context import Scene
from oloproof_core.gate.evidence import Evidence, Leniency
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.events import Sampled
from oloproof_core.judges.history import History
from oloproof_core.judges.measurement import bars_of, measure
from oloproof_core.judges.suggestions import commands_for_candidate
from oloproof_core.policy.rule import Rule, Ruling
from oloproof_core.report.judge_results import Measurement
from oloproof_core.wording.figures import Units


class Review(NamedTuple):
    ruling: Ruling
    commands: Sequence[str]
    """For the labels that could settle it."""


def undercut(scene: Scene, rule: Rule, evidence: Evidence) -> Review | None:
    """Each guard asks the rule again on other evidence, so it serves a plugin's rule too."""
    criterion, seen = evidence.criterion, evidence._observations
    extremes = [replace(evidence, _extreme=end) for end in (0, 1) if evidence.missing]
    if not all(_passes(scene, rule, extreme) for extreme in extremes):
        return _review(
            "missing_cases_change_outcome",
            "It passes on the estimate, which leaves out missing cases that could change that. "
            "Score them, or have the rule decide on the bounds.",
        )
    if seen.clusters is not None and not _passes(scene, rule, replace(evidence, _plain_mean=True)):
        mean = Units.of(criterion, rule.compares).amount(seen.case_mean)
        return _review(
            "cluster_sizes_change_outcome",
            f"It passes with each cluster counted once, but the plain mean over cases ({mean}, "
            "with any missing ones at their worst) would not. Look at the largest clusters.",
        )
    judged = rule.basis == "judge" and not criterion.deterministic
    if judged and (review := _undercut_by_labels(scene, rule, evidence)):
        return review
    if rule.requires_manual_review:
        return _review(
            "policy_requires_review", "It passes, and the policy asks a person to confirm."
        )
    return None


def _undercut_by_labels(scene: Scene, rule: Rule, evidence: Evidence) -> Review | None:
    criterion, candidate = evidence.criterion, scene.runs[-1]

    def measured(history: History, samples: Sequence[Sampled]) -> Measurement | None:
        bars = bars_of(scene.policy)
        return measure(history, samples, bars, criterion.better) if samples else None

    own = scene.histories[Evaluator.of(candidate.criteria[rule.metric])]
    on_candidate = measured(own, own.samples_on(candidate.id))
    commands = commands_for_candidate(candidate, rule.metric, scene.histories, on_candidate)
    if not rule.compares:
        # A candidate that used only some of the pair's judges has an evaluator of its own.
        histories = {h.evaluator: h for h in (own, scene.histories[Evaluator.of(criterion)])}
        overall = (measured(history, history.settled_samples) for history in histories.values())
        found = [measurement for measurement in (on_candidate, *overall) if measurement]
        leniency = Leniency.worst(measurement.leniency for measurement in found)
        if not _passes(scene, rule, replace(evidence, _leniency=leniency)):
            blanks = any(measurement.unlabelled for measurement in found)
            remedy = "Fix the judge, or decide the rule on people's labels with `basis: people`."
            return _review(
                "judge_bias_could_change_outcome",
                "It would not pass once the judge's measured bias in its favour is taken off. "
                + ("Sampled cases left blank count as bias: label them." if blanks else remedy),
                commands if blanks else (),
            )
    if not on_candidate or on_candidate.passes:
        return None
    if _passes(scene, rule, scene.evidence(rule, "people")):
        return None
    remedy = "The candidate may be fooling the judge: read the cases where they disagree."
    if on_candidate.unlabelled:
        remedy = "Label the candidate's sampled cases that are still blank."
    elif on_candidate.labels_needed:
        remedy = "Read any cases where they disagree. More labels on the candidate could settle it."
    return _review(
        "people_contradict_judge",
        "The judge does not validate on people's labels for the candidate, and those labels do "
        f"not pass the rule by themselves. {remedy}",
        commands,
    )


def _passes(scene: Scene, rule: Rule, evidence: Evidence) -> bool:
    return scene.ask(rule, evidence).state == "PASS"


def _review(reason: str, explanation: str, commands: Sequence[str] = ()) -> Review:
    return Review(Ruling(state="MANUAL_REVIEW", reason=reason, explanation=explanation), commands)
