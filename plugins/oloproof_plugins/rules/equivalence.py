"""`equivalence`: the two runs differ by less than a margin, either way."""

from typing import ClassVar

from pydantic import Field

from oloproof_core import Amount, Evidence, Goal, OloproofError, Rule, Ruling, hookimpl
from oloproof_core.kit import Kind


class Equivalence(Rule):
    """It stayed within a margin.

    Passes once a larger change, up or down, is ruled out.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("pass_fail", "score", "amount", "preference")
    passes_early: ClassVar[bool] = True

    margin: Amount = Field(
        description="In the criterion's units, such as 0.05. Write 5% for a rate or an amount."
    )

    def check(self, evidence: Evidence) -> None:
        widest = evidence.statistic.scale[1]
        if not 0 < self.margin < widest:
            raise OloproofError(
                f"margin must be between 0 and {widest:g}, or the rule could "
                "never pass or never fail. For 5 points of a pass rate, write 0.05 or 5%."
            )

    def goal(self) -> Goal:
        return Goal(-self.margin, self.margin)

    def decide(self, evidence: Evidence) -> Ruling:
        _, lower, upper = evidence.interval()
        if -self.margin < lower and upper < self.margin:
            return Ruling.passed("interval_within_margins", "Any change is within the margin.")
        if upper < -self.margin or lower > self.margin:
            return Ruling.failed(
                "interval_outside_margins", "The change is larger than the margin."
            )
        return Ruling.undecided(
            "interval_overlaps_margins", "A change past the margin is not ruled out."
        )


@hookimpl
def oloproof_rule() -> type[Rule]:
    return Equivalence
