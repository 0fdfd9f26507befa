"""`max_regressions`: at most so many of these very cases broke."""

from typing import ClassVar

from pydantic import Field

from oloproof_core import Amount, Evidence, OloproofError, Rule, Ruling, hookimpl
from oloproof_core.kit import Kind, counted


class RegressionCount(Rule):
    """Few cases break.

    Counts the cases whose every try is worse than every baseline try, by more than any margin.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("pass_fail", "score")

    max_regressions: int = Field(ge=0, title="Most cases that may break")
    margin: Amount | None = Field(None, description="A drop up to this size breaks no case.")

    def check(self, evidence: Evidence) -> None:
        if not 0 <= (self.margin or 0) < evidence.criterion.width:
            raise OloproofError(f"margin must be from 0 to under {evidence.criterion.width:g}.")
        if self.max_regressions >= (cases := evidence.scored + evidence.missing):
            raise OloproofError(
                f"max_regressions must be under the {counted(cases, 'case')}, or the rule could "
                "never fail."
            )

    def decide(self, evidence: Evidence) -> Ruling:
        found = evidence.regressions(self.margin or 0)
        tally = (
            f"{counted(found.observed, 'case')} broke, and the limit is {self.max_regressions:,}. "
            f"Noise alone would break about {round(found.by_noise, 1):,g}."
        )
        if found.observed > self.max_regressions:
            return Ruling.failed("regressions_exceed_limit", tally, **found._asdict())
        if found.possible > self.max_regressions:
            tally += (
                f" {found.possible - found.observed:,} more could have: score the missing tries."
            )
            return Ruling.undecided("missing_could_change_outcome", tally, **found._asdict())
        return Ruling.passed("regressions_within_limit", tally, **found._asdict())


@hookimpl
def oloproof_rule() -> type[Rule]:
    return RegressionCount
