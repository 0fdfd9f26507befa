"""Why people's labels hold a rule."""

from oloproof_core.gate.label_review import LabelReview


def explain_label_review(review: LabelReview) -> str:
    """What the labels show, and what to do."""
    if review.reason == "judge_bias_could_change_outcome":
        remedy = "Fix the judge, or decide the rule on people's labels with `basis: people`."
        return "It would not pass once the judge's measured bias in its favour is taken off. " + (
            "Sampled cases left blank count as bias: label them." if review.blanks else remedy
        )
    remedy = "The candidate may be fooling the judge: read the cases where they disagree."
    if review.blanks:
        remedy = "Label the candidate's sampled cases that are still blank."
    elif review.more_labels_help:
        remedy = "Read any cases where they disagree. More labels on the candidate could settle it."
    return (
        "The judge does not validate on people's labels for the candidate, and those labels do "
        f"not pass the rule by themselves. {remedy}"
    )
