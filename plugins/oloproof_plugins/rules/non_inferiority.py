"""`non_inferiority`: the candidate is worse by no more than a margin."""

from typing import ClassVar

from pydantic import Field

from oloproof_core import Amount, Evidence, Goal, OloproofError, Rule, Ruling, hookimpl
from oloproof_core.kit import Kind


class NonInferiority(Rule):
    """It is no worse than a margin.

    Passes once a loss larger than the margin is ruled out.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("pass_fail", "score", "amount", "preference")
    examples: ClassVar[dict[Kind, str]] = {"pass_fail": "margin: 5%", "amount": "margin: 10%"}
    passes_early: ClassVar[bool] = True

    margin: Amount = Field(
        description="In the criterion's units, such as 0.05. Write 5% for a rate or an amount."
    )

    def check(self, evidence: Evidence) -> None:
        low, high = evidence.statistic.scale
        widest = high if evidence.turned else -low
        if not 0 <= self.margin < widest:
            raise OloproofError(
                f"margin must be at least 0, and under {widest:g} or the rule "
                "could never fail. For 5 points of a pass rate, write 0.05 or 5%."
            )

    def goal(self) -> Goal:
        return Goal(low=0.0 - self.margin)

    def decide(self, evidence: Evidence) -> Ruling:
        _, lower, upper = evidence.interval()
        if lower > -self.margin:
            return Ruling.passed("lower_bound_above_margin", "Any loss is within the margin.")
        if upper < -self.margin:
            return Ruling.failed("upper_bound_below_margin", "The loss is larger than the margin.")
        return Ruling.undecided(
            "interval_overlaps_margin", "A loss past the margin is not ruled out."
        )


@hookimpl
def oloproof_rule() -> type[Rule]:
    return NonInferiority
