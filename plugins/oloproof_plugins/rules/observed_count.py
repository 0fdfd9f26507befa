"""`max_failures`: at most so many of these very cases fail."""

from typing import ClassVar

from pydantic import Field

from oloproof_core import Evidence, OloproofError, Rule, Ruling, hookimpl
from oloproof_core.kit import Kind, counted


class ObservedCount(Rule):
    """Few cases fail.

    Counts the candidate's failures on these cases, and claims nothing about others.
    """

    compares: ClassVar[bool] = False
    kinds: ClassVar[tuple[Kind, ...]] = ("pass_fail",)

    max_failures: int = Field(ge=0, title="Most cases that may fail")

    def check(self, evidence: Evidence) -> None:
        # People may have found failures beyond the sampled cases.
        cases = evidence.scored + evidence.missing
        if self.max_failures >= max(cases, evidence.failures().possible):
            raise OloproofError(
                f"max_failures must be under the {counted(cases, 'case')}, or the rule could "
                "never fail."
            )

    def decide(self, evidence: Evidence) -> Ruling:
        observed, possible = evidence.failures()
        tally = f"{counted(observed, 'case')} failed, and the limit is {self.max_failures:,}."
        if observed > self.max_failures:
            return Ruling.failed("observed_failures_exceed_limit", tally)
        if possible > self.max_failures:
            unknown = f"{possible - observed:,} more could have: score the missing ones."
            return Ruling.undecided("missing_could_change_outcome", f"{tally} {unknown}")
        return Ruling.passed("observed_failures_within_limit", tally)


@hookimpl
def oloproof_rule() -> type[Rule]:
    return ObservedCount
