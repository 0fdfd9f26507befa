"""People's figures beside the judge's, for a criterion in a report."""

from typing import Any

from oloproof_core.gate.context import Context
from oloproof_core.gate.peoples_figures import peoples_figures
from oloproof_core.report.judge_results import PeoplesFigure
from oloproof_core.report.results import ROLES
from oloproof_core.wording.figures import Units


def describe_people(context: Context, name: str) -> dict[str, Any]:
    """A metric's `people` and `corrected`."""
    criterion, runs = context.paired[name].criterion, len(context.pairing.runs_with(name))
    roles, figures = ROLES[len(context.runs)][-runs:], []
    for found in peoples_figures(context, name):
        is_change = found.side is None or criterion.kind == "preference"
        units = Units.of(criterion, is_change)
        figures.append(
            PeoplesFigure(
                **found.shown._asdict(),
                text=units.interval(found.shown),
                of="change" if found.side is None or is_change else roles[found.side],
                labels=found.labels,
                blank=found.blank,
                method="melded" if found.is_melded else "labels_alone",
                judge=units.amount(found.judge),
            )
        )
    rates = (one for one in figures if one.of == roles[-1] and criterion.kind == "pass_fail")
    return {"people": figures, "corrected": next(rates, None)}
