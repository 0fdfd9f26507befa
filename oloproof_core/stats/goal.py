"""Where an interval must lie for a rule to pass."""

from __future__ import annotations

from typing import NamedTuple


class Goal(NamedTuple):
    """The range that an interval must lie within for a rule to pass. None leaves an end open."""

    low: float | None = None
    high: float | None = None

    def holds(self, lower: float, upper: float) -> bool:
        """Whether these bounds lie strictly inside."""
        return (self.low is None or lower > self.low) and (self.high is None or upper < self.high)

    def turned(self) -> Goal:
        """The same goal for the negated figure."""
        return Goal(*(None if end is None else 0.0 - end for end in (self.high, self.low)))
