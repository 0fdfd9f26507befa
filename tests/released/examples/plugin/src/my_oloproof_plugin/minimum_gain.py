"""`minimum_gain`: the candidate is better by more than a stated amount."""

from oloproof_core import Amount, Evidence, Goal, OloproofError, Rule, Ruling, hookimpl


class MinimumGain(Rule):
    # Each field is an option in the policy.
    gain: Amount

    def check(self, evidence: Evidence) -> None:
        if not 0 < self.gain < evidence.criterion.width:
            raise OloproofError(f"gain must be between 0 and {evidence.criterion.width:g}.")

    def goal(self) -> Goal:
        return Goal(low=self.gain)

    def decide(self, evidence: Evidence) -> Ruling:
        # The change is turned so that higher is better, with missing cases at their worst.
        _, lower, upper = evidence.interval()
        if lower > self.gain:
            return Ruling.passed("gain_established", "The gain is large enough.")
        if upper < self.gain:
            return Ruling.failed("gain_ruled_out", "Any gain is too small.")
        return Ruling.undecided("gain_not_established", "The gain could be too small.")


@hookimpl
def oloproof_rule() -> type[Rule]:
    return MinimumGain
