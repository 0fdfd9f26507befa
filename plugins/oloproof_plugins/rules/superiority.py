"""`superiority`: the candidate is better."""

from oloproof_core import Evidence, Goal, Rule, Ruling, hookimpl


class Superiority(Rule):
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
