"""`min` and `max`: one run's mean is on the right side of a threshold."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from oloproof_core import Amount, Evidence, Goal, OloproofError, Rule, Ruling, hookimpl
from oloproof_core.kit import Kind


class IntervalThreshold(Rule):
    """It meets a threshold.

    Looks at the candidate alone, and allows for chance.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("pass_fail", "score", "amount", "preference")
    examples: ClassVar[dict[Kind, str]] = {"score": "min: 0.8", "amount": "quantile: 0.95, max: 3"}
    passes_early: ClassVar[bool] = True
    compares: ClassVar[bool] = False

    min: Amount | None = Field(
        None, title="Minimum", description="In the criterion's units. Write 90% for a pass rate."
    )
    max: Amount | None = Field(
        None, title="Maximum", description="In the criterion's units. Write 10% for a rate."
    )

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if (self.min is None) == (self.max is None):
            raise ValueError("give either min or max. For both, write two rules")
        return self

    def check(self, evidence: Evidence) -> None:
        low, high = evidence.criterion.low, evidence.criterion.high
        for option, threshold in (("min", self.min), ("max", self.max)):
            if threshold is not None and not low < threshold < high:
                hint = " Write 80% as 0.8; to allow no failure at all, use max_failures: 0."
                raise OloproofError(
                    f"{option} must be between {low:g} and {high:g}, or the rule could never "
                    f"pass or never fail.{hint if evidence.criterion.kind == 'pass_fail' else ''}"
                )

    def goal(self) -> Goal:
        return Goal(self.min, self.max)

    def decide(self, evidence: Evidence) -> Ruling:
        _, lower, upper = evidence.interval()
        if self.min is not None and lower >= self.min:
            return Ruling.passed("lower_bound_meets_minimum", "It meets the minimum.")
        if self.min is not None and upper < self.min:
            return Ruling.failed("upper_bound_below_minimum", "It is below the minimum.")
        if self.max is not None and upper <= self.max:
            return Ruling.passed("upper_bound_meets_maximum", "It stays within the maximum.")
        if self.max is not None and lower > self.max:
            return Ruling.failed("lower_bound_above_maximum", "It is above the maximum.")
        return Ruling.undecided(
            "interval_overlaps_threshold", "It could be on either side of the threshold."
        )


@hookimpl
def oloproof_rule() -> type[Rule]:
    return IntervalThreshold
