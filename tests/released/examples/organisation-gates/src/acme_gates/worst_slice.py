"""`worst_slice`: no slice of the cases drops by more than a margin."""

import re

from pydantic import field_validator

from oloproof_core import Amount, Evidence, OloproofError, Rule, Ruling, hookimpl, quote


class WorstSlice(Rule):
    slices: str
    margin: Amount

    @field_validator("slices")
    @classmethod
    def _has_one_group(cls, pattern: str) -> str:
        try:
            groups = re.compile(pattern).groups
        except re.error:
            groups = 0
        if groups != 1:
            raise ValueError("it must be a regular expression with one group, such as ^(\\w+)-")
        return pattern

    def check(self, evidence: Evidence) -> None:
        if not 0 <= self.margin < evidence.criterion.width:
            raise OloproofError(f"margin must be from 0 to under {evidence.criterion.width:g}.")
        if set(evidence.split(self.slices)) == {""}:
            raise OloproofError("slices matches no case id.")

    def decide(self, evidence: Evidence) -> Ruling:
        slices = evidence.split(self.slices)
        # Any one slice can fail the rule, so they share the chance of a false alarm.
        strict = 1 - (1 - evidence.level) / len(slices)
        upper, name = min((part.interval(strict).upper, name) for name, part in slices.items())
        if upper < -self.margin:
            return Ruling.failed("slice_dropped", f"{_title(name)} dropped past the margin.")
        # A pass needs every slice, so it needs no such correction.
        lower, name = min((part.interval().lower, name) for name, part in slices.items())
        if lower > -self.margin:
            return Ruling.passed("every_slice_within_margin", "No slice dropped past the margin.")
        return Ruling.undecided("slice_could_have_dropped", f"{_title(name)} could have dropped.")


def _title(name: str) -> str:
    return f"The slice {quote(name)}" if name else "The slice of unmatched cases"


@hookimpl
def oloproof_rule() -> type[Rule]:
    return WorstSlice
