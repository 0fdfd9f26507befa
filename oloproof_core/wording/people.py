"""What people's labels add to a report: their own figure, and a judge's established bias."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oloproof_core.errors import counted

if TYPE_CHECKING:
    from oloproof_core.report.judge_results import JudgeStanding
    from oloproof_core.report.results import Metric

_BIASES_NAMED = 3


def by_people(metric: Metric) -> list[str]:
    """A sentence for each of people's figures, with the judge's beside it."""
    sentences = []
    for figure in metric.people:
        subject = "it" if figure.of == "run" else f"the {figure.of}"
        grounds = counted(figure.labels, "labelled case")
        grounds += f" and {figure.blank:,} blank" * bool(figure.blank)
        grounds += " with the judge's verdicts on the rest" * (figure.method == "melded")
        sentences.append(
            f"People put {subject} at {figure.text} and the judge at {figure.judge} ({grounds})."
        )
    return sentences


def biases(judges: Sequence[JudgeStanding]) -> str:
    """Sentences on the judges whose bias is established. Empty if there is none."""
    said = [
        f"On {judge.criterion} it {judge.measurement.established_bias}."
        for judge in judges
        if judge.measurement and judge.measurement.established_bias
    ]
    if (more := len(said) - _BIASES_NAMED) > 0:
        said[_BIASES_NAMED:] = [f"It is biased on {more:,} more."]
    return " ".join(said)
