"""Why people's labels hold a rule, and what a PASS on a judge's verdicts could still hide."""

from oloproof_core.gate.decide import Verdict
from oloproof_core.gate.label_review import LabelReview, sharpness
from oloproof_core.interface import command
from oloproof_core.wording.figures import Units
from oloproof_core.wording.judges import rate

_USE_PEOPLE = "Fix the judge, or decide the rule on people's labels with `basis: people`."
_TWIN = (
    " Labels on another run with the same scores for this criterion, or on one pooled into it,"
    " count against it too."
)


def explain_label_review(review: LabelReview, units: Units) -> str:
    """The cause, and then the remedy."""
    return _cause(review, units) + _TWIN * review.twin


def caveat(verdict: Verdict) -> str:
    """What to add to a rule's own sentence about the labels behind it."""
    rule = verdict.rule
    if rule.basis == "people" and verdict.state == "FAIL" and verdict.goal is None:
        return _TWIN * bool(verdict.context.people(rule.metric).candidate.twins)
    return _hidden_loss(verdict)


def _hidden_loss(verdict: Verdict) -> str:
    """For a margin that a judge's verdicts pass: the loss at the low end of its sharpness."""
    has_margin = verdict.state == "PASS" and any(verdict.goal or ())
    shown = sharpness(verdict.context, verdict.rule) if has_margin else None
    if shown is None or (bound := verdict.evidence.interval().lower) >= 0:
        return ""
    loss = "any size"
    if shown.lower > -bound:
        loss = Units(rate=True, change=True).amount(-bound / shown.lower).removeprefix("+")
    return (
        f" The judge shows {rate(shown)} of a true change. At the low end, a loss of {loss} could "
        "hide."
    )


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
