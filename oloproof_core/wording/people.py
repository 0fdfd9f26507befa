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
    """People's figures with the judge's beside them, as one sentence. Empty if there are none."""
    figures, grounds = [], []
    for figure in metric.people:
        subject = "it" if figure.of == "run" else f"the {figure.of}"
        figures.append(f"{subject} at {figure.text} (judge: {figure.judge})")
        blank = f" and {figure.blank:,} blank" * bool(figure.blank)
        grounds.append(counted(figure.labels, "labelled case") + blank)
    source = "; ".join(grounds if len(set(grounds)) > 1 else grounds[:1])
    if any(figure.method == "melded" for figure in metric.people):
        source += ", with the judge's verdicts on the rest"
    return [f"People put {', '.join(figures)}, going by {source}."] if figures else []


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
