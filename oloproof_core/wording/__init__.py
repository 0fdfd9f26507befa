"""Every sentence of a report. The names here are public, for reporters to share.

They return plain text that holds users' names, so each reporter must escape it.
"""

from oloproof_core.wording import ranking, trend
from oloproof_core.wording.answers import can_you_trust_the_judge, gate_line, is_it_real
from oloproof_core.wording.decisions import (
    explained,
    group_of,
    held_by,
    not_decided,
    outcome,
    reading,
    rule_title,
    why,
)
from oloproof_core.wording.details import (
    Table,
    case_table,
    case_tally,
    figure_name,
    group_table,
    groups_by_tag,
    lists_cases,
    measure_table,
    most_urgent,
    not_in_full,
    worst_groups,
)
from oloproof_core.wording.figures import Units
from oloproof_core.wording.reports import (
    asides,
    counts,
    how_counted,
    judge_lines,
    judge_title,
    judged,
    largest_drops,
    listed,
    missing_cases,
    moves,
    next_step,
    next_steps,
    stage_line,
    what_moved,
)

__all__ = [
    "Table",
    "Units",
    "asides",
    "can_you_trust_the_judge",
    "case_table",
    "case_tally",
    "counts",
    "explained",
    "figure_name",
    "gate_line",
    "group_of",
    "group_table",
    "groups_by_tag",
    "held_by",
    "how_counted",
    "is_it_real",
    "judge_lines",
    "judge_title",
    "judged",
    "largest_drops",
    "listed",
    "lists_cases",
    "measure_table",
    "missing_cases",
    "most_urgent",
    "moves",
    "next_step",
    "next_steps",
    "not_decided",
    "not_in_full",
    "outcome",
    "ranking",
    "reading",
    "rule_title",
    "stage_line",
    "trend",
    "what_moved",
    "why",
    "worst_groups",
]
