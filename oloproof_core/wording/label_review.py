"""Why people's labels hold a rule, and what a PASS on a judge's verdicts could still hide."""

from oloproof_core.gate.decide import Verdict
from oloproof_core.gate.label_review import LabelReview, fall_in_pass_rate, sharpness
from oloproof_core.interface import command
from oloproof_core.wording.figures import Units
from oloproof_core.wording.judges import rate

_USE_PEOPLE = "Fix the judge, or decide the rule on people's labels with `basis: people`."
_TWIN = (
    " Labels on another run with the same scores for this criterion, or on one pooled into it,"
    " count against it too."
)
_BORROWED = (
    " Labels given under another name cannot pass it, since any system could have scores this"
    " uniform. Label it under its own name, or give it the name that was labelled."
)


def explanation_with_labels(verdict: Verdict) -> str:
    """Why labels hold the rule and the remedy, or else its own sentence with any caveat."""
    if review := verdict.by_labels:
        units = Units.of(verdict.evidence.criterion, verdict.rule.compares)
        return _cause(review, units) + _TWIN * review.twin
    return verdict.alone.explanation + _caveat(verdict)


def _caveat(verdict: Verdict) -> str:
    rule = verdict.rule
    undecided = rule.basis == "people" and verdict.state == "INSUFFICIENT_EVIDENCE"
    if undecided and any(side.borrowed.any() for side in verdict.context.people(rule.metric).sides):
        return _BORROWED
    if rule.basis == "people" and verdict.state == "FAIL" and verdict.goal is None:
        return _TWIN * bool(verdict.context.people(rule.metric).candidate.twins)
    return _hidden_loss(verdict)


def _hidden_loss(verdict: Verdict) -> str:
    """For a margin that a judge's values pass: the loss in people's eyes that could hide."""
    if verdict.state != "PASS" or not any(verdict.goal or ()):
        return ""
    if (bound := verdict.evidence.interval().lower) >= 0:
        return ""
    if fall := fall_in_pass_rate(verdict.context, verdict.rule, bound):
        return f" The low end stands for about {_points(fall)} of people's pass rate."
    if (shown := sharpness(verdict.context, verdict.rule)) is None:
        return ""
    loss = _points(-bound / shown.lower) if shown.lower > -bound else "any size"
    return (
        f" The judge shows {rate(shown)} of a true change. At the low end, a loss of {loss} could "
        "hide."
    )


def _points(share: float) -> str:
    return Units(rate=True, change=True).amount(share).removeprefix("+")


def _cause(review: LabelReview, units: Units) -> str:
    read_them = (
        f"Read the cases where people and the judge disagree: {command('labels disagreements')}."
    )
    match review.cause:
        case "same_run":
            return (
                "The two runs hold the same scores and so share an id, under which labels are "
                "kept. Check each run with a rule of its own, such as min."
            )
        case "lenient":
            remedy = "Sampled cases left blank count as bias: label them."
            if review.shown:
                return (
                    "Where the judge and people differ, it mostly favours the candidate. The rule "
                    "would not pass once the most that this lean could be is taken off. More "
                    f"labels would narrow that. {_USE_PEOPLE}"
                )
            return (
                "It would not pass once the judge's measured bias in its favour is taken off. "
                + (remedy if review.blanks else _USE_PEOPLE)
            )
        case "dull":
            shows = rate(review.shown) if review.shown else "part"
            return (
                f"The judge shows only {shows} of a true change, so the true one could be past "
                f"the margin. Score more cases. {_USE_PEOPLE}"
            )
        case "labels_in_place":
            figure = f": {units.interval(review.shown)}" if review.shown else ""
            return f"It does not pass with people's labels in place{figure}. {read_them}"
        case "labels_on_candidate":
            figure = f": {units.interval(review.shown)}" if review.shown else ""
            return (
                "People marked down more of the candidate's answers than the judge's usual errors "
                f"explain, and it does not pass with their labels in place{figure}. If the "
                "baseline has the same faults, label those cases on it too."
            )
        case "narrow_scores":
            return (
                "The judge scores the answers that people pass and fail so alike that this drop "
                f"stands for about {_points(review.shown.lower if review.shown else 0)} of their "
                "pass rate. Fix the judge, or put the rule on a pass rate."
            )
        case "new_rubrics":
            return (
                "The judge was validated under other rubrics, and a reworded rubric is another "
                "judge. Label a sample of this run."
            )
        case "labels_alone":
            return f"People's labels on the sampled cases would FAIL it. {read_them}"
        case "labels_outside_sample":
            return "It would FAIL with the cases that people labelled outside the sample."
    remedy = f"The candidate may be fooling the judge. {read_them}"
    if review.blanks:
        remedy = "Label the candidate's sampled cases that are still blank."
    elif review.steps:
        remedy = "Read any cases where they disagree. More labels on the candidate could settle it."
    return (
        "The judge does not validate on people's labels for the candidate, and those labels do "
        f"not pass the rule by themselves. {remedy}"
    )
