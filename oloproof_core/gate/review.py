"""Holds a PASS for review where the cases themselves undercut it.

Each guard asks the rule again on other evidence, so it serves a plugin's rule too.
"""

from typing import Literal

from oloproof_core.gate.context import Context
from oloproof_core.gate.evidence import Doubt, Evidence
from oloproof_core.policy.rule import Rule

ReviewReason = Literal[
    "total_changes_outcome",
    "missing_cases_change_outcome",
    "cluster_sizes_change_outcome",
    "policy_requires_review",
]


def review_by_cases(context: Context, rule: Rule, evidence: Evidence) -> ReviewReason | None:
    """Why a rule that passes on this evidence should wait for a person, if it should."""
    sample = evidence.sample
    # A few very dear cases, or some that timed out, move the total and not the median.
    if (total := evidence.statistic.total) and (
        total.lacking or not context.passes(rule, evidence.doubting(Doubt(exactly=total.change)))
    ):
        return "total_changes_outcome"
    extremes = [] if sample.complete.all() else sample.extremes()
    if not all(context.passes(rule, evidence.on(extreme)) for extreme in extremes):
        return "missing_cases_change_outcome"
    plain = evidence.doubting(Doubt(plain_mean=True))
    if sample.clusters is not None and not context.passes(rule, plain):
        return "cluster_sizes_change_outcome"
    return None
