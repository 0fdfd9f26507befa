"""Every sentence of a report. The names here are public, for reporters to share.

They return plain text that holds users' names, so each reporter must escape it.
"""

from oloproof_core.wording import ranking, trend
from oloproof_core.wording.answers import can_you_trust_the_judge, gate_line, is_it_real
from oloproof_core.wording.figures import Units
from oloproof_core.wording.reports import (
    OUTCOMES,
    asides,
    counts,
    how_counted,
    judge_title,
    largest_drops,
    listed,
    means,
    missing_cases,
    moves,
    next_steps,
    rule_title,
    why,
)

__all__ = [
    "OUTCOMES",
    "Units",
    "asides",
    "can_you_trust_the_judge",
    "counts",
    "gate_line",
    "how_counted",
    "is_it_real",
    "judge_title",
    "largest_drops",
    "listed",
    "means",
    "missing_cases",
    "moves",
    "next_steps",
    "ranking",
    "rule_title",
    "trend",
    "why",
]
