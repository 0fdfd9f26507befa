"""Turns a PASS into MANUAL_REVIEW where other evidence at hand undercuts it."""

from dataclasses import replace

from oloproof_core.evidence import Evidence, Leniency
from oloproof_core.figures import Units
from oloproof_core.judges.evaluator import Evaluator
from oloproof_core.judges.measurement import bars_of, measure
from oloproof_core.policy.rule import Rule, Ruling
from oloproof_core.scene import Scene


def undercut(scene: Scene, rule: Rule, evidence: Evidence) -> Ruling | None:
    """Each guard asks the rule again on other evidence, so it serves a plugin's rule too."""

    def passes(other: Evidence) -> bool:
        return scene.ask(rule, other).state == "PASS"

    criterion, seen = evidence.criterion, evidence._observations
    if seen.clusters is not None and not passes(replace(evidence, _plain_mean=True)):
        mean = Units.of(criterion, rule.compares).amount(seen.case_mean)
        return _review(
            "cluster_sizes_change_outcome",
            f"It passes with each cluster counted once, but the plain mean over cases ({mean}, "
            "with any missing ones at their worst) would not. Look at the largest clusters.",
        )
    if rule.basis == "judge" and not criterion.deterministic:
        candidate = scene.runs[-1]
        history = scene.histories[Evaluator.of(candidate.criteria[rule.metric])]
        own = history.samples_on(candidate.id)
        on_candidate, overall = (
            measure(history, samples, bars_of(scene.policy), criterion.better) if samples else None
            for samples in (own, [] if rule.compares else history.settled_samples)
        )
        leniency = Leniency.worst(m.leniency for m in (on_candidate, overall) if m)
        if not rule.compares and not passes(replace(evidence, _leniency=leniency)):
            return _review(
                "judge_bias_could_change_outcome",
                "It would not pass once the judge's measured bias in its favour is taken off. "
                "Fix the judge, or decide the rule on people's labels with `basis: people`.",
            )
        if on_candidate and not on_candidate.passes and not passes(scene.evidence(rule, "people")):
            remedy = "The candidate may be fooling the judge: read the cases where they disagree."
            if on_candidate.unlabelled:
                remedy = "Label the candidate's sampled cases that are still blank."
            return _review(
                "people_contradict_judge",
                "The judge does not validate on people's labels for the candidate, and those "
                "labels do not pass the rule by themselves. " + remedy,
            )
    if rule.requires_manual_review:
        return _review(
            "policy_requires_review", "It passes, and the policy asks a person to confirm."
        )
    return None


def _review(reason: str, explanation: str) -> Ruling:
    return Ruling(state="MANUAL_REVIEW", reason=reason, explanation=explanation)
