"""`superiority`: the candidate is better."""

from typing import ClassVar

from oloproof_core import Evidence, Goal, Rule, Ruling, hookimpl
from oloproof_core.kit import Kind


class Superiority(Rule):
    """It got better.

    Passes only on a gain that chance does not explain.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("pass_fail", "score", "amount", "preference")
    examples: ClassVar[dict[Kind, str]] = {"score": "", "preference": ""}
    passes_early: ClassVar[bool] = True

    def goal(self) -> Goal:
        return Goal(low=0)

    def decide(self, evidence: Evidence) -> Ruling:
        _, lower, upper = evidence.interval()
        if lower > 0:
            return Ruling.passed("difference_above_zero", "The candidate is better.")
        if upper < 0:
            return Ruling.failed("difference_below_zero", "The candidate is worse.")
        return Ruling.undecided(
            "interval_overlaps_zero", "The change could be zero, or for the worse."
        )


@hookimpl
def oloproof_rule() -> type[Rule]:
    return Superiority
